#pragma once

#include <cstdint>
#include <span>

#include "core/tensor.h"

namespace fourlane::ops {

enum class Interpolation : uint8_t { kNearest, kBilinear, kBicubic, kLinear };

/// Resizes the axes after the first two: two of them, for kLinear one, or for kNearest one to three. Exactly one of
/// `size` and `scale_factor` is not empty; it has one entry, or one per resized axis.
Tensor interpolate(const Tensor& input, const Dims& size, std::span<const double> scale_factor, Interpolation mode,
                   bool align_corners, bool antialias);

}  // namespace fourlane::ops
