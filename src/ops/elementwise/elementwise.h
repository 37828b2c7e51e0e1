#pragma once

#include <array>
#include <span>

#include "core/graph.h"
#include "core/tensor.h"
#include "kernels/elementwise/table.h"

namespace fourlane {
namespace ops {

/// An elementwise op with broadcasting and PyTorch's promotion. It takes as many operands as its functor.
Tensor apply(Elementwise op, const Tensor& a);
Tensor apply(Elementwise op, const Tensor& a, const Tensor& b);
Tensor apply(Elementwise op, const Tensor& a, const Tensor& b, const Tensor& c);

/// The same, with every operand cast to float32 and a float32 result, as `Ops` has it. Unused operands are ignored.
Tensor apply_in_float32(Elementwise op, const Tensor& a, const Tensor& b, const Tensor& c);

/// `apply_in_float32` on plain numbers.
float evaluate(Elementwise op, float a, float b, float c);

/// One op of a fused function. Values are numbered: first the inputs, then each op's result.
struct FusedOp {
  Elementwise op;
  bool in_float32;
  std::array<int, kernels::kMaxOperands> operands;
};

/// The last op's result, in one pass over memory, equal to that of applying the ops in turn.
Tensor apply_fused(std::span<const FusedOp> function, std::span<const TensorRef> inputs);

inline Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  return apply(Elementwise::kWhere, condition, a, b);
}

/// `apply` with a number as the second operand.
Tensor apply(Elementwise op, const Tensor& a, double b);

}  // namespace ops

// Arithmetic for composed ops and gradient rules. A number promotes as it does from JavaScript.
Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator+(const Tensor& a, double b);
Tensor operator-(const Tensor& a, double b);
Tensor operator*(const Tensor& a, double b);
Tensor operator/(const Tensor& a, double b);
Tensor operator-(double a, const Tensor& b);
Tensor operator-(const Tensor& a);

}  // namespace fourlane
