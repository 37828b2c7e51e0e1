#include "ops/spatial/interpolate.h"

#include <algorithm>
#include <cmath>

#include "ops/indexing/selection.h"
#include "ops/spatial/resample.h"
#include "ops/tensors/arguments.h"

namespace fourlane::ops {
namespace {

constexpr int kSmallImageSides = 128;

// How one axis is resized. Coordinates are rounded as PyTorch rounds them, since that decides which pixels are read.
struct Resize {
  int inputs;
  int outputs;
  double factor;  // 0 if a size was given.
  bool align_corners;
  bool in_float64;

  [[nodiscard]] double rounded(double value) const { return in_float64 ? value : static_cast<float>(value); }

  // Input pixels per output pixel.
  [[nodiscard]] double step() const {
    if (align_corners) return outputs > 1 ? rounded((inputs - 1.0) / (outputs - 1)) : 0;
    return rounded(factor > 0 ? 1 / factor : static_cast<double>(inputs) / outputs);
  }
};

// Keys's cubic convolution kernel, whose slope at a distance of 1 is `a`.
double cubic(double distance, double a) {
  const double x = std::fabs(distance);
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

double tent(double distance) { return std::max(1 - std::fabs(distance), 0.0); }

// For a small image, PyTorch ignores a scale factor that comes to the same size or to twice it.
Tensor nearest(const Tensor& input, int axis, const Resize& resize, bool is_small_image) {
  const double step = resize.step();
  return take_mapped(input, axis, resize.outputs, [&](int i) {
    if (is_small_image && resize.outputs == resize.inputs) return i;
    if (is_small_image && resize.outputs == int64_t{2} * resize.inputs) return i / 2;
    return static_cast<int>(std::min<double>(static_cast<float>(i * step), resize.inputs - 1));
  });
}

// Two or four neighbours, the edge pixel standing in for those beyond it.
Ref<Taps> sharp_taps(const Resize& resize, bool is_cubic) {
  const int reach = is_cubic ? 2 : 1;
  const double step = resize.step();
  Ref<Taps> taps(new Taps(resize.inputs, resize.outputs, int64_t{2} * reach * resize.outputs));
  for (int to = 0; to < resize.outputs; ++to) {
    double center = resize.rounded(resize.align_corners ? step * to : step * (to + 0.5) - 0.5);
    if (!is_cubic) center = std::max(center, 0.0);
    const double left = std::min<double>(std::floor(center), resize.inputs - 1);
    const double fraction = std::min(center - left, 1.0);
    for (int offset = 1 - reach; offset <= reach; ++offset) {
      taps->add(to, static_cast<int>(std::clamp<double>(left + offset, 0, resize.inputs - 1)),
                is_cubic ? cubic(offset - fraction, -0.75) : tent(offset - fraction));
    }
  }
  return taps;
}

// Pillow's filter: it widens as the image shrinks, and is cut off at the edges.
Ref<Taps> antialiased_taps(const Resize& resize, bool is_cubic) {
  const double step = resize.step();
  const double widening = std::max(step, 1.0);
  const double reach = widening * (is_cubic ? 2 : 1);
  Ref<Taps> taps(new Taps(resize.inputs, resize.outputs, static_cast<int64_t>(2 * reach + 2) * resize.outputs));
  for (int to = 0; to < resize.outputs; ++to) {
    const double center = resize.rounded(step * (to + 0.5));
    const auto end = static_cast<int>(std::min<double>(center + reach + 0.5, resize.inputs));
    const size_t first = taps->count;
    double total = 0;
    for (auto from = static_cast<int>(std::clamp<double>(center - reach + 0.5, 0, end)); from < end; ++from) {
      const double distance = (from + 0.5 - center) / widening;
      const double weight = is_cubic ? cubic(distance, -0.5) : tent(distance);
      taps->add(to, from, weight);
      total += weight;
    }
    for (size_t i = first; i < taps->count && total != 0; ++i) taps->terms[i].weight /= total;
  }
  return taps;
}

}  // namespace

Tensor interpolate(const Tensor& input, const Dims& size, std::span<const double> scale_factor, Interpolation mode,
                   bool align_corners, bool antialias) {
  const bool is_nearest = mode == Interpolation::kNearest;
  const int rank = is_nearest || mode == Interpolation::kLinear ? 3 : 4;
  require_rank(input, "input", rank, is_nearest ? 5 : rank);
  if (is_nearest && align_corners) fail(ErrorKind::kArgument, "alignCorners is not for mode 'nearest'");
  if (rank == 3 && antialias) fail(ErrorKind::kArgument, "antialias is only for modes 'bilinear' and 'bicubic'");
  if (size.empty() == scale_factor.empty()) fail(ErrorKind::kArgument, "give either size or scaleFactor");
  const int axes = input.rank() - 2;
  if (scale_factor.size() > 1 && std::ssize(scale_factor) != axes) {
    fail(ErrorKind::kArgument, "scaleFactor needs one entry, or one for each of {} axes", axes);
  }
  const auto factor = [&](int axis) { return size.empty() ? scale_factor[scale_factor.size() > 1 ? axis : 0] : 0; };
  Dims sizes = size.empty() ? Dims::filled(axes, 0) : per_axis(size, axes, "size", 1);
  for (int axis = 0; axis < axes && size.empty(); ++axis) {
    const double scaled = std::floor(input.dim(axis + 2) * factor(axis));
    require_between(scaled, "a size times scaleFactor", 1, INT32_MAX);
    sizes[axis] = static_cast<int>(scaled);
  }
  if (size_between(input.shape(), 1, input.rank()) == 0) {
    fail(ErrorKind::kShape, "only the batch of input {} may be empty", input.shape());
  }
  element_count(input.shape().slice(0, 2).then(sizes));
  const auto resize_of = [&](int axis) {
    return Resize{input.dim(axis + 2), sizes[axis], factor(axis), align_corners, input.dtype() == DType::kFloat64};
  };

  if (is_nearest) {
    const bool is_small_image = axes == 2 && sizes[0] <= kSmallImageSides - sizes[1];
    Tensor output = input;
    for (int axis = axes - 1; axis >= 0; --axis) output = nearest(output, axis + 2, resize_of(axis), is_small_image);
    return output;
  }
  const bool is_cubic = mode == Interpolation::kBicubic;
  return resample_images(input, [&](int axis) {
    // The channels of a signal stand where the height would.
    if (axes == 1 && axis == 0) return Ref<Taps>();
    const Resize resize = resize_of(axis + axes - 2);
    if (resize.inputs == resize.outputs && (antialias || !is_cubic)) return Ref<Taps>();
    return (antialias ? antialiased_taps : sharp_taps)(resize, is_cubic);
  });
}

}  // namespace fourlane::ops
