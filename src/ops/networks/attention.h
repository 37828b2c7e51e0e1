#pragma once

#include <optional>

#include "core/tensor.h"

namespace fourlane::ops {

/// softmax(query @ keyᵀ * scale + mask) @ value, over [..., heads, tokens, size]. `mask` is optional. `causal`
/// aligns the last query with the last key. A fully masked row gives zeros. Key heads may be fewer than query heads.
/// Each weight is dropped with chance `dropout`; `seed`, a whole number below 2^53, decides which.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask, bool causal,
                 std::optional<double> scale, double dropout = 0, double seed = 0);

}  // namespace fourlane::ops
