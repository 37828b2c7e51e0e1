#include "ops/spatial/pooling.h"

#include <algorithm>
#include <cmath>

#include "kernels/max_pool.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/selection.h"
#include "ops/reductions/reduce.h"
#include "ops/spatial/resample.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

using kernels::PlaneWindows;
using kernels::Windows;

// Throws unless `input` is images whose last `axes` axes are not empty.
void require_images(const Tensor& input, int axes) {
  require_rank(input, "input", 3, 4);
  if (size_between(input.shape(), input.rank() - axes, input.rank()) == 0) {
    fail(ErrorKind::kShape, "the images of input {} are empty", input.shape());
  }
}

PlaneWindows plan_windows(const Tensor& input, const Dims& kernel, const Dims& stride, const Dims& padding,
                          const Dims& dilation, bool ceil_mode) {
  const Dims kernels = per_axis(kernel, 2, "kernelSize", 1);
  const Dims strides = per_axis(stride.empty() ? kernel : stride, 2, "stride", 1);
  const Dims paddings = per_axis(padding, 2, "padding", 0);
  const Dims dilations = per_axis(dilation, 2, "dilation", 1);
  require_images(input, 3);
  PlaneWindows plan{};
  for (int axis = 0; axis < 2; ++axis) {
    Windows& windows = plan[axis];
    windows = {input.dim(axis - 2), 0, kernels[axis], strides[axis], paddings[axis], dilations[axis]};
    if (windows.padding > windows.kernel / 2) {
      fail(ErrorKind::kArgument, "padding {} is more than half of kernelSize {}", paddings, kernels);
    }
    const int64_t room =
        int64_t{windows.size} + windows.padding - windows.padded_end(0) + (ceil_mode ? windows.stride - 1 : 0);
    if (room < 0) fail(ErrorKind::kShape, "input {} is smaller than a window of {}", input.shape(), kernels);
    windows.count = checked_size(room / windows.stride + 1);
    // Rounding up may not add a window that starts in the padding.
    if (ceil_mode && windows.padded_begin(windows.count - 1) >= windows.size) --windows.count;
    // A lone window takes no step, and a kernel's scratch grows with the stride.
    if (windows.count == 1) windows.stride = 1;
  }
  return plan;
}

// Taking the greatest elements by position serves every dtype, and sends the gradient to them.
Tensor max_pool_by_positions(const Tensor& x, const Shape& shape, int planes, const PlaneWindows& windows) {
  const Tensor positions = Tensor::empty(shape, DType::kInt32);
  if (planes > 0) kernels::max_pool_positions(positions.data<int>(), x.data(), x.dtype(), planes, windows);
  if (windows[0].dilation == 1 && windows[1].dilation == 1) return take(x, {positions, 0, x.rank()});
  // A dilated window can step over the whole input.
  const Tensor lowest = is_float(x.dtype()) ? Tensor::number(-INFINITY) : Tensor::bigint(traits(x.dtype()).min);
  return where(apply(Elementwise::kLt, positions, 0), lowest,
               take(x, {apply(Elementwise::kRelu, positions), 0, x.rank()}));
}

void add_equal_taps(Taps& taps, int to, int64_t begin, int64_t end, double divisor) {
  for (int64_t from = begin; from < end; ++from) taps.add(to, static_cast<int>(from), 1 / divisor);
}

}  // namespace

Tensor max_pool2d(const Tensor& input, const Dims& kernel, const Dims& stride, const Dims& padding,
                  const Dims& dilation, bool ceil_mode) {
  const PlaneWindows windows = plan_windows(input, kernel, stride, padding, dilation, ceil_mode);
  require_numbers(input);
  const Tensor x = contiguous(widened(input));
  const Shape leading = x.shape().slice(0, x.rank() - 2);
  const Shape shape = leading.then({windows[0].count, windows[1].count});
  const int planes = element_count(leading);
  if (x.dtype() != DType::kFloat32 || is_recording({x}) || windows[1].padding > windows[1].size) {
    return max_pool_by_positions(x, shape, planes, windows);
  }
  Tensor output = Tensor::empty(shape, DType::kFloat32);
  if (planes > 0) kernels::max_pool(output.data<float>(), x.data<float>(), planes, windows);
  return output;
}

Tensor avg_pool2d(const Tensor& input, const Dims& kernel, const Dims& stride, const Dims& padding, bool ceil_mode,
                  bool count_include_pad, std::optional<int> divisor_override) {
  const PlaneWindows plan = plan_windows(input, kernel, stride, padding, {1}, ceil_mode);
  if (divisor_override == 0) fail(ErrorKind::kArgument, "divisorOverride cannot be 0");
  return resample_images(input, [&](int axis) {
    const Windows& windows = plan[axis];
    Ref<Taps> taps(
        new Taps(windows.size, windows.count, int64_t{windows.count} * std::min(windows.kernel, windows.size)));
    for (int to = 0; to < windows.count; ++to) {
      int64_t divisor = windows.end(to) - windows.begin(to);
      if (count_include_pad) {
        divisor = std::min(windows.padded_end(to), int64_t{windows.size} + windows.padding) - windows.padded_begin(to);
      }
      if (divisor_override) divisor = axis == 0 ? *divisor_override : 1;
      add_equal_taps(*taps, to, windows.begin(to), windows.end(to), static_cast<double>(divisor));
    }
    return taps;
  });
}

Tensor adaptive_avg_pool2d(const Tensor& input, const Dims& size) {
  const Dims sizes = per_axis(size, 2, "outputSize", 0);
  require_images(input, 2);
  if (sizes == Dims{1, 1}) return mean(input, {-2, -1}, true);
  element_count(input.shape().slice(0, input.rank() - 2).then(sizes));
  return resample_images(input, [&](int axis) {
    const int64_t inputs = input.dim(axis - 2);
    const int64_t outputs = sizes[axis];
    Ref<Taps> taps(new Taps(input.dim(axis - 2), sizes[axis], inputs + outputs));
    for (int to = 0; to < outputs; ++to) {
      const int64_t begin = to * inputs / outputs;
      const int64_t end = divide_up((to + 1) * inputs, outputs);
      add_equal_taps(*taps, to, begin, end, static_cast<double>(end - begin));
    }
    return taps;
  });
}

}  // namespace fourlane::ops
