#pragma once

#include "base/function_ref.h"
#include "core/tensor.h"

// A value that an integer, bool or packed dtype cannot hold throws, a fraction too.
namespace fourlane::ops {

/// The most elements that `generate` asks for at once.
inline constexpr int kGeneratedTile = 256;

/// Calls `fill` for the values of `count` elements from the `first`-th on, in row-major order.
Tensor generate(const Shape& shape, DType dtype, FunctionRef<void(double* values, int first, int count)> fill);

Tensor arange(double start, double end, double step, DType dtype);
Tensor linspace(double start, double end, int steps, DType dtype);
Tensor eye(int size, DType dtype);

}  // namespace fourlane::ops
