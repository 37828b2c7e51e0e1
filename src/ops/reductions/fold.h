#pragma once

#include <span>

#include "base/function_ref.h"
#include "core/graph.h"
#include "core/tensor.h"
#include "kernels/reduce.h"

// The primitive under every reduction. It records nothing, and its scratch does not grow with its operands.
namespace fourlane::ops {

/// An elementwise function, of up to four operands.
using Term = FunctionRef<Tensor(std::span<const Tensor> operands)>;
inline constexpr size_t kMostTermOperands = 4;

/// Folds `axes` of a tensor that is not empty, and keeps them with size 1. The result has the accumulator's dtype.
Tensor fold(kernels::Reduction reduction, const Tensor& input, AxisSet axes);

/// The same for `term` of operands that broadcast to `shape`. The term is computed a block at a time, from views.
Tensor fold_term(kernels::Reduction reduction, std::span<const TensorRef> operands, const Shape& shape, AxisSet axes,
                 Term term);

}  // namespace fourlane::ops
