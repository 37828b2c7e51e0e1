#pragma once

#include "core/tensor.h"
#include "kernels/random.h"

namespace fourlane::ops {

/// `count` int64 indices for each row of `weights`, which has rank 1 or 2.
Tensor multinomial(const Tensor& weights, int count, bool replacement, Random& random);

/// One int64 index for each row of `logits` [..., classes], as [...]. It keeps the `top_k` greatest (0 keeps all),
/// then the fewest of those whose probability reaches `top_p`. A `temperature` of 0 gives the argmax.
Tensor sample(const Tensor& logits, double temperature, int top_k, double top_p, Random& random);

}  // namespace fourlane::ops
