#pragma once

#include <optional>

#include "core/tensor.h"

namespace fourlane::ops {

/// A `dtype` casts the input first.
Tensor softmax(const Tensor& input, int dim, std::optional<DType> dtype = {});
Tensor log_softmax(const Tensor& input, int dim, std::optional<DType> dtype = {});

}  // namespace fourlane::ops
