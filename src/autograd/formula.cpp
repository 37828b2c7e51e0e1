#include "autograd/formula.h"

#include <vector>

#include "ops/elementwise/elementwise.h"

namespace fourlane::autograd {

Tensor Formula::evaluate(FunctionRef<Tensor(int slot)> value_of) const {
  // A fused function numbers its inputs first, and then its ops.
  std::array<int, kMaxTerms> numbers{};
  std::vector<Tensor> inputs;
  inputs.reserve(term_count_);
  for (int index = 0; index < term_count_; ++index) {
    const Term& term = terms_[index];
    if (term.kind == Kind::kOp) continue;
    numbers[index] = static_cast<int>(inputs.size());
    inputs.push_back(term.kind == Kind::kVariable ? value_of(term.code) : Tensor::number(constants_[term.code]));
  }
  std::array<ops::FusedOp, kMaxTerms> function{};
  size_t op_count = 0;
  for (int index = 0; index < term_count_; ++index) {
    const auto& [kind, code, operands] = terms_[index];
    if (kind != Kind::kOp) continue;
    numbers[index] = static_cast<int>(inputs.size() + op_count);
    function[op_count++] = {
        static_cast<Elementwise>(code), false, {numbers[operands[0]], numbers[operands[1]], numbers[operands[2]]}};
  }
  if (op_count == 0) return inputs.front();
  return ops::apply_fused({function.data(), op_count}, std::vector<TensorRef>(inputs.begin(), inputs.end()));
}

Tensor Formula::operator()(std::initializer_list<TensorRef> values) const {
  return evaluate([&](int slot) { return values.begin()[slot].get(); });
}

}  // namespace fourlane::autograd
