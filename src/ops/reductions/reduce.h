#pragma once

#include <optional>

#include "core/tensor.h"
#include "kernels/elementwise/table.h"
#include "ops/reductions/fold.h"

// Empty `dims` reduces every axis. A `dtype` casts the input first.
namespace fourlane::ops {

/// Without a dtype, integers and bools give int64.
Tensor sum(const Tensor& input, const Dims& dims, bool keepdim = false, std::optional<DType> dtype = {});
Tensor prod(const Tensor& input, const Dims& dims, bool keepdim = false, std::optional<DType> dtype = {});
Tensor mean(const Tensor& input, const Dims& dims, bool keepdim = false, std::optional<DType> dtype = {});

/// NaN wins. An empty axis throws.
Tensor amax(const Tensor& input, const Dims& dims, bool keepdim = false);
Tensor amin(const Tensor& input, const Dims& dims, bool keepdim = false);

Tensor any(const Tensor& input, const Dims& dims, bool keepdim = false);
Tensor all(const Tensor& input, const Dims& dims, bool keepdim = false);

/// Reduces `term` of the operands, which is held whole only if gradients are recorded. The result has the
/// accumulator's dtype.
Tensor reduce_term(kernels::Reduction reduction, std::initializer_list<TensorRef> operands, const Dims& dims,
                   bool keepdim, Term term);

/// All elements in float32, folded from the left by kPickMax or kPickMin, as `Ops.maxReduce` and `minReduce` do.
Tensor fold_extreme(Elementwise pick, const Tensor& input);

}  // namespace fourlane::ops
