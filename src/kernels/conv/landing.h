#pragma once

#include "base/shape.h"

namespace fourlane::kernels {

/// A transposed convolution's sizes, for the height and the width.
struct Spread {
  Dims inputs;
  Dims kernel;
  Dims stride;
  Dims padding;
  Dims dilation;
  Dims outputs;
};

/// For each tap of the kernel and each input pixel, the output pixel that their product adds to. Products that fall
/// outside go to one more pixel after the last.
void find_landing_places(int* places, const Spread& spread);

}  // namespace fourlane::kernels
