#pragma once

#include "core/tensor.h"
#include "ops/reductions/fold.h"

// Reductions that are composed from others. Empty `dims` reduces every axis.
namespace fourlane::ops {

Tensor variance(const Tensor& input, const Dims& dims, bool keepdim, double correction);
Tensor standard_deviation(const Tensor& input, const Dims& dims, bool keepdim, double correction);
/// The vector norm, for any `p`: zero, negative and infinite too.
Tensor norm(const Tensor& input, double p, const Dims& dims, bool keepdim);
/// The same, in the dtype that the input computes in.
Tensor unrounded_norm(const Tensor& input, double p, const Dims& dims, bool keepdim);
/// The norm of `vector` of the operands, as reduce_term computes it.
Tensor norm_of(std::initializer_list<TensorRef> operands, double p, const Dims& dims, bool keepdim, Term vector);

Tensor logsumexp(const Tensor& input, const Dims& dims, bool keepdim);

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan);

/// base^exponent, whose gradient is 0 where `base` is, as PyTorch has it for norms and distances.
Tensor power_flat_at_zero(const Tensor& base, double exponent);

}  // namespace fourlane::ops
