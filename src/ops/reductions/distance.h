#pragma once

#include "core/tensor.h"

namespace fourlane::ops {

/// input / max(its p-norm along `dim`, eps).
Tensor normalize(const Tensor& input, double p, int dim, double eps);
Tensor cosine_similarity(const Tensor& a, const Tensor& b, int dim, double eps);
/// The p-norm distance of each row of `a` [..., P, size] from each of `b` [..., R, size], as [..., P, R].
Tensor cdist(const Tensor& a, const Tensor& b, double p);

}  // namespace fourlane::ops
