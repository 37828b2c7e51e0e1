#pragma once

#include "core/tensor.h"

#include <cstdint>

namespace fourlane::ops {

/// input / max(its p-norm along `dim`, eps).
Tensor normalize(const Tensor& input, double p, int dim, double eps);
Tensor cosine_similarity(const Tensor& a, const Tensor& b, int dim, double eps);
/// How Euclidean distances are found. A matrix product is fast, and loses the digits of close rows.
enum class ComputeMode : uint8_t { kByRows, kByProduct, kByDifferences };

/// The p-norm distance of each row of `a` [..., P, size] from each of `b` [..., R, size], as [..., P, R].
Tensor cdist(const Tensor& a, const Tensor& b, double p, ComputeMode mode = ComputeMode::kByRows);

}  // namespace fourlane::ops
