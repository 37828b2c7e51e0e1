#pragma once

#include "base/function_ref.h"
#include "core/graph.h"
#include "core/tensor.h"
#include "kernels/resample.h"
#include "runtime/allocator.h"

// The primitive under average pooling and smooth interpolation: a sparse linear map along one axis.
namespace fourlane::ops {

/// The terms of a map from `inputs` values to `outputs`.
struct Taps final : Counted {
  Taps(int input_count, int output_count, int64_t capacity)
      : inputs(input_count), outputs(output_count), terms(capacity) {}

  void add(int to, int from, double weight) { terms[count++] = {to, from, weight}; }

  int inputs;
  int outputs;
  Buffer<kernels::Tap> terms;
  size_t count = 0;
};

/// Maps the height (`axis` 0) and the width (1) of float images [..., height, width] by their own taps. A null Ref
/// leaves an axis as it is.
Tensor resample_images(const Tensor& input, FunctionRef<Ref<Taps>(int axis)> taps_for);

/// The transposed map along `axis`: the gradient of the input, from that of the output.
Tensor resample_transposed(const Tensor& grad, int axis, const Taps& taps);

}  // namespace fourlane::ops
