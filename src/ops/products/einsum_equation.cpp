#include "ops/products/einsum_equation.h"

#include <algorithm>

namespace fourlane::ops {
namespace {

// One comma-separated part of an equation.
struct Term {
  Dims letters;
  int ellipsis = -1;  // How many letters come before it, if there is one.

  [[nodiscard]] Dims labels(int unnamed_axes) const {
    Dims all = letters;
    for (int i = 1; ellipsis >= 0 && i <= unnamed_axes; ++i) all.insert(ellipsis, kMaxRank - i);
    return all;
  }
};

class Reader {
 public:
  explicit Reader(std::span<const char> text) : text_(text) {}

  [[nodiscard]] bool at_end() const { return place_ == text_.size(); }

  bool accept(const char* token) {
    size_t end = place_;
    for (; *token != '\0'; ++token, ++end) {
      if (end == text_.size() || text_[end] != *token) return false;
    }
    place_ = end;
    return true;
  }

  Term read_term() {
    Term term;
    while (!at_end()) {
      const char letter = text_[place_];
      if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
        term.letters.push_back(text_[place_++]);
      } else if (term.ellipsis < 0 && accept("...")) {
        term.ellipsis = term.letters.size();
      } else if (!accept(" ")) {
        break;
      }
    }
    return term;
  }

  [[noreturn]] void refuse() const {
    fail(ErrorKind::kArgument, "the equation has an unexpected character at position {}", place_);
  }

 private:
  std::span<const char> text_;
  size_t place_ = 0;
};

std::array<char, 4> label_name(int label) {
  return label < kMaxRank ? std::array<char, 4>{"..."} : std::array<char, 4>{static_cast<char>(label)};
}

void add_operand(Equation& equation, size_t index, const Term& term, const Tensor& operand) {
  const Dims labels = term.labels(operand.rank() - term.letters.size());
  if (labels.size() != operand.rank()) {
    fail(ErrorKind::kShape, "operand {} has shape {}, but {} subscripts", index, operand.shape(), labels.size());
  }
  equation.inputs[index] = labels;
  for (int axis = 0; axis < labels.size(); ++axis) {
    const int label = labels[axis];
    const int size = operand.dim(axis);
    int& known = equation.sizes[label];
    if (equation.uses[label]++ == 0 || known == 1) known = size;
    // Between operands a size of 1 broadcasts; along a diagonal it does not.
    const int earlier = operand.dim(static_cast<int>(std::ranges::find(labels, label) - labels.begin()));
    if (earlier != size || (size != 1 && size != known)) {
      fail(ErrorKind::kShape, "subscript {} has size {} in operand {}, but {} before", label_name(label).data(), size,
           index, earlier != size ? earlier : known);
    }
  }
}

}  // namespace

Equation::Equation(std::span<const char> text, std::span<const TensorRef> operands) : inputs(std::ssize(operands)) {
  Reader reader(text);
  size_t terms = 0;
  Term term;
  for (bool more = true; more; ++terms) {
    term = reader.read_term();
    more = reader.accept(",");
    Reader ahead = reader;
    if (!more && !reader.at_end() && !ahead.accept("->")) reader.refuse();
    if (terms < operands.size()) add_operand(*this, terms, term, operands[terms]);
  }
  if (terms != operands.size()) {
    fail(ErrorKind::kArgument, "the equation has {} operands, but {} were given", terms, operands.size());
  }
  // Without an arrow, the output is the ellipsis and then the letters that appear once, in alphabetical order.
  term = {{}, 0};
  if (reader.accept("->")) {
    term = reader.read_term();
    if (!reader.at_end()) reader.refuse();
  } else {
    for (int label = kMaxRank; label < kLabelCount; ++label) {
      if (uses[label] == 1) term.letters.push_back(label);
    }
  }
  output = term.labels(kMaxRank - static_cast<int>(std::count(uses.begin(), uses.begin() + kMaxRank, 0)));
  for (const int label : output) {
    if (uses[label]++ == 0 || std::ranges::count(output, label) > 1) {
      fail(ErrorKind::kArgument, "output subscript {} is repeated, or is in no operand", label_name(label).data());
    }
  }
}

}  // namespace fourlane::ops
