#pragma once

#include "core/tensor.h"

// Reductions that are composed from others. Empty `dims` reduces every axis.
namespace fourlane::ops {

Tensor variance(const Tensor& input, const Dims& dims, bool keepdim, double correction);
Tensor standard_deviation(const Tensor& input, const Dims& dims, bool keepdim, double correction);
/// The vector norm, for any `p`: zero, negative and infinite too.
Tensor norm(const Tensor& input, double p, const Dims& dims, bool keepdim);
Tensor logsumexp(const Tensor& input, const Dims& dims, bool keepdim);

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan);

/// base^exponent, whose gradient is 0 where `base` is, as PyTorch has it for norms and distances.
Tensor power_flat_at_zero(const Tensor& base, double exponent);

}  // namespace fourlane::ops
