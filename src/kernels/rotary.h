#pragma once

#include "kernels/strided.h"

namespace fourlane::kernels {

/// Turns each pair of `input` [..., size] by its angle, into the contiguous `out`. A pair is two neighbours, or lies
/// half a row apart. `cosines` and `sines` are [..., size / 2] and share a layout. All are float32 with contiguous
/// rows, and 8 divides `size`.
void rotate_pairs(float* out, const Strided& input, const Strided& cosines, const float* sines, bool interleaved);

}  // namespace fourlane::kernels
