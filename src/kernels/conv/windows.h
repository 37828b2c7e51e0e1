#pragma once

#include "kernels/conv/conv.h"
#include "kernels/strided.h"

// The kernels under a convolution's gradients and its transpose. Each visits the pixels that a block of windows
// covers, a tap at a time, and skips the padding.
namespace fourlane::kernels {

/// Float32 or float64. No size is 0.
struct WindowBlock {
  Strided images;  ///< [batch, channels, y.in, x.in]
  /// [batch, channels, y.out, x.out], with contiguous rows: a value for each window.
  Strided values;
  int tap_stride;  ///< From one tap's `values` to the next one's; 0 if all taps have the same.
  /// The block's first window starts `padding` before the image, so that is negative for a later block.
  ConvAxis y;
  ConvAxis x;
};

/// Copies each tap's pixel to `values`, and leaves them as they are for the padding.
void gather_windows(const WindowBlock& block);

/// Adds `values` to each tap's pixel: times `weights` [channels, taps], unless that is null.
void scatter_windows(const WindowBlock& block, const float* weights);

/// Adds the products of float32 `values` and each tap's pixels to `sums` [channels, taps].
void correlate_windows(const WindowBlock& block, float* sums);

}  // namespace fourlane::kernels
