#pragma once

#include "core/tensor.h"

namespace fourlane::ops {

/// (a - a_zero) @ (b - b_zero) for int8 or uint8, exactly, as int32. Each zero point is a number, or a tensor of its
/// operand's dtype: one value, or one for each row of `a` ([rows] or [..., rows, 1]) or column of `b`.
Tensor matmul_integer(const Tensor& a, const Tensor& b, const Tensor& a_zero, const Tensor& b_zero);

}  // namespace fourlane::ops
