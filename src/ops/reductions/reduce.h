#pragma once

#include <optional>

#include "core/tensor.h"
#include "kernels/elementwise/table.h"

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

/// All elements in float32, folded from the left by kPickMax or kPickMin, as `Ops.maxReduce` and `minReduce` do.
Tensor fold_extreme(Elementwise pick, const Tensor& input);

}  // namespace fourlane::ops
