#pragma once

#include "kernels/quantized/format.h"

namespace fourlane::kernels::quantized {

/// Rounds a row of activations for a product with `weights`, into every `stride`-th element of `groups`. A group
/// that holds NaN or an infinity gets NaN as its scale.
void round_activations(ActivationGroup* groups, int stride, const float* row, const Strips& weights,
                       const Kernels& kernels);

}  // namespace fourlane::kernels::quantized
