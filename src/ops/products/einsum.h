#pragma once

#include <span>

#include "core/graph.h"
#include "core/tensor.h"

namespace fourlane::ops {

/// Contracts the operands by the equation in `text`, two at a time, in an order that keeps the parts small.
Tensor einsum(std::span<const char> text, std::span<const TensorRef> operands);

Tensor outer(const Tensor& a, const Tensor& b);

}  // namespace fourlane::ops
