#pragma once

#include <array>
#include <cstdint>

#include "base/function_ref.h"
#include "core/graph.h"
#include "core/tensor.h"
#include "kernels/elementwise/table.h"

namespace fourlane::autograd {

/// An elementwise expression, written as arithmetic and compiled to a few bytes of constant data. It runs as a fused
/// function: in one pass, with repeated parts computed once. One that outgrows its arrays does not compile.
class Formula {
 public:
  static constexpr int kMaxTerms = 24;

  /// No formula at all.
  constexpr Formula() = default;
  constexpr Formula(double constant) { add_constant(constant); }
  constexpr Formula(Elementwise op, const Formula& a) : Formula(op, a, {}) {}
  constexpr Formula(Elementwise op, const Formula& a, const Formula& b) : Formula(op, a, b, {}) {}
  constexpr Formula(Elementwise op, const Formula& a, const Formula& b, const Formula& c) {
    add({Kind::kOp, static_cast<uint8_t>(op), {include(a), include(b), include(c)}});
  }

  /// The value that `evaluate` is given for `slot`.
  static constexpr Formula variable(uint8_t slot) {
    Formula formula;
    formula.add({Kind::kVariable, slot});
    return formula;
  }

  [[nodiscard]] constexpr bool defined() const { return term_count_ > 0; }

  /// A bit for each slot that it uses.
  [[nodiscard]] constexpr unsigned slots() const {
    unsigned bits = 0;
    for (const Term& term : terms_) bits |= term.kind == Kind::kVariable ? 1U << term.code : 0;
    return bits;
  }

  /// Asks once for each variable that the formula uses, and for no other.
  [[nodiscard]] Tensor evaluate(FunctionRef<Tensor(int slot)> value_of) const;
  [[nodiscard]] Tensor operator()(std::initializer_list<TensorRef> values) const;

 private:
  enum class Kind : uint8_t { kOp, kVariable, kConstant };

  struct Term {
    Kind kind = Kind::kOp;
    uint8_t code = 0;                                       ///< The op, the slot, or the place in `constants_`.
    std::array<uint8_t, kernels::kMaxOperands> operands{};  ///< Places of earlier terms.

    bool operator==(const Term&) const = default;
  };

  /// The place of `item` among the first `count` of `items`, which it joins if it is new.
  template <typename Items, typename Item>
  static constexpr uint8_t intern(Items& items, uint8_t& count, const Item& item) {
    uint8_t place = 0;
    while (place < count && items[place] != item) ++place;
    if (place == count) items[count++] = item;
    return place;
  }

  constexpr uint8_t add(const Term& term) { return intern(terms_, term_count_, term); }
  constexpr uint8_t add_constant(double value) {
    return add({Kind::kConstant, intern(constants_, constant_count_, value)});
  }

  /// Adds the terms of `other`, and returns the place of its result.
  constexpr uint8_t include(const Formula& other) {
    std::array<uint8_t, kMaxTerms> places{};
    uint8_t result = 0;
    for (int index = 0; index < other.term_count_; ++index) {
      Term term = other.terms_[index];
      if (term.kind == Kind::kOp) {
        for (uint8_t& operand : term.operands) operand = places[operand];
      }
      result = places[index] = term.kind == Kind::kConstant ? add_constant(other.constants_[term.code]) : add(term);
    }
    return result;
  }

  std::array<double, 5> constants_{};
  uint8_t constant_count_ = 0;
  uint8_t term_count_ = 0;
  std::array<Term, kMaxTerms> terms_{};  ///< The last one is the result.
};

consteval Formula operator-(const Formula& a) { return {Elementwise::kNeg, a}; }
consteval Formula operator+(const Formula& a, const Formula& b) { return {Elementwise::kAdd, a, b}; }
consteval Formula operator-(const Formula& a, const Formula& b) { return {Elementwise::kSub, a, b}; }
consteval Formula operator*(const Formula& a, const Formula& b) { return {Elementwise::kMul, a, b}; }
consteval Formula operator/(const Formula& a, const Formula& b) { return {Elementwise::kDiv, a, b}; }
consteval Formula operator<(const Formula& a, const Formula& b) { return {Elementwise::kLt, a, b}; }
consteval Formula operator>(const Formula& a, const Formula& b) { return {Elementwise::kGt, a, b}; }
consteval Formula operator<=(const Formula& a, const Formula& b) { return {Elementwise::kLe, a, b}; }
consteval Formula operator>=(const Formula& a, const Formula& b) { return {Elementwise::kGe, a, b}; }
consteval Formula operator&(const Formula& a, const Formula& b) { return {Elementwise::kLogicalAnd, a, b}; }
consteval Formula operator|(const Formula& a, const Formula& b) { return {Elementwise::kLogicalOr, a, b}; }
consteval Formula equal(const Formula& a, const Formula& b) { return {Elementwise::kEq, a, b}; }
consteval Formula where(const Formula& condition, const Formula& a, const Formula& b) {
  return {Elementwise::kWhere, condition, a, b};
}

/// The variables of the rules: the output's gradient, three operands, and the output.
namespace variables {
inline constexpr uint8_t kGradSlot = 0;
inline constexpr uint8_t kOutputSlot = 4;

inline constexpr Formula g = Formula::variable(kGradSlot);
inline constexpr Formula a = Formula::variable(1);
inline constexpr Formula b = Formula::variable(2);
inline constexpr Formula c = Formula::variable(3);
inline constexpr Formula y = Formula::variable(kOutputSlot);
}  // namespace variables

}  // namespace fourlane::autograd
