#pragma once

#include <span>

#include "core/graph.h"
#include "core/tensor.h"

namespace fourlane::ops {

/// Contracts the operands from left to right, by the equation in `text`.
Tensor einsum(std::span<const char> text, std::span<const TensorRef> operands);

Tensor outer(const Tensor& a, const Tensor& b);

}  // namespace fourlane::ops
