#pragma once

#include <optional>

#include "core/tensor.h"

// A `dtype` casts the input first. Without one, integers and bools give int64.
namespace fourlane::ops {

Tensor cumsum(const Tensor& input, int dim, std::optional<DType> dtype = {});
Tensor cumprod(const Tensor& input, int dim, std::optional<DType> dtype = {});

}  // namespace fourlane::ops
