// The elementwise table. A call names its row, so a new op needs nothing here.
#include "ops/elementwise/elementwise.h"

#include "bindings/bind.h"

namespace fourlane::bindings {
namespace {

Tensor apply_row(Elementwise op, const Tensor& a, const Tensor& b, const Tensor& c) {
  if (!b.defined()) return ops::apply(op, a);
  return c.defined() ? ops::apply(op, a, b, c) : ops::apply(op, a, b);
}

double evaluate(Elementwise op, double a, double b, double c) {
  return ops::evaluate(op, static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
}

/// Each op of `program` is its row, whether it runs in float32, and three operands.
Tensor apply_fused(std::span<const double> program, std::span<const TensorRef> inputs) {
  std::vector<ops::FusedOp> function(program.size() / (2 + kernels::kMaxOperands));
  const double* entry = program.data();
  for (ops::FusedOp& fused : function) {
    fused.op = static_cast<Elementwise>(static_cast<int>(*entry++));
    fused.in_float32 = *entry++ != 0;
    for (int& operand : fused.operands) operand = static_cast<int>(*entry++);
  }
  return ops::apply_fused(function, inputs);
}

}  // namespace

EMSCRIPTEN_BINDINGS(elementwise) {
  bind("apply", apply_row);
  bind("applyWithNumber", +[](Elementwise op, const Tensor& a, double b) { return ops::apply(op, a, b); });
  bind("applyInFloat32", ops::apply_in_float32);
  bind("evaluate", evaluate);
  bind("applyFused", apply_fused);
}

}  // namespace fourlane::bindings
