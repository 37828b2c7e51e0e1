#pragma once

#include <optional>

#include "core/tensor.h"
#include "kernels/random.h"

namespace fourlane::ops {

/// softmax(query @ keyᵀ * scale + mask) @ value, over [..., heads, tokens, size]. `mask` is optional. `causal`
/// aligns the last query with the last key. A fully masked row gives zeros. Key heads may be fewer than query heads.
/// Each weight is dropped with chance `dropout`, as `dropout` would drop it with the same stream.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask, bool causal,
                 std::optional<double> scale, double dropout, Random& random);

}  // namespace fourlane::ops
