#pragma once

#include <cstdint>

#include "core/tensor.h"

// `weight` and `pos_weight` are optional.
namespace fourlane::ops {

enum class Reduction : uint8_t { kNone, kMean, kSum };

/// `input` is [classes] or [batch, classes, ...]; `target` has an index for each distribution.
Tensor nll_loss(const Tensor& input, const Tensor& target, const Tensor& weight, int ignore_index, Reduction reduction);
/// `target` is as for nll_loss, or float probabilities of the input's shape.
Tensor cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight, int ignore_index,
                     Reduction reduction, double label_smoothing);
Tensor mse_loss(const Tensor& input, const Tensor& target, Reduction reduction);
Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target, const Tensor& weight,
                                        const Tensor& pos_weight, Reduction reduction);

}  // namespace fourlane::ops
