#include "kernels/conv/windows.h"

#include <algorithm>
#include <concepts>

#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;

/// The windows along an axis in which a tap meets the image.
struct Reach {
  int first;
  int count;
  int pixel;  ///< That of the first.
};

[[gnu::noinline]] Reach reach_of(const ConvAxis& axis, int tap) {
  const int64_t start = int64_t{tap} * axis.dilation - axis.padding;
  const auto windows_before = [&](int64_t pixel) {
    return static_cast<int>(std::clamp<int64_t>((pixel - start + axis.stride - 1) / axis.stride, 0, axis.out));
  };
  const int first = windows_before(0);
  return {first, windows_before(axis.in) - first, static_cast<int>(start + int64_t{first} * axis.stride)};
}

/// One tap's pixels in one plane, and their values.
struct Patch {
  void* pixels;
  void* values;
  ptrdiff_t pixel_stride;  ///< From row to row.
  ptrdiff_t value_stride;
  ptrdiff_t step;  ///< From pixel to pixel in a row.
  int rows;
  int columns;

  template <typename T, typename Body>
  [[gnu::always_inline]] void for_each_row(Body body) const {
    for (ptrdiff_t row = 0; row < rows; ++row) {
      body(static_cast<T*>(pixels) + row * pixel_stride, static_cast<T*>(values) + row * value_stride);
    }
  }
};

/// `weight` is the tap's own, or null.
using PatchKernel = void (*)(Patch patch, float* weight);

template <typename T>
void gather(Patch patch, float* /*weight*/) {
  patch.for_each_row<T>([&](const T* pixels, T* values) {
    if (std::same_as<T, float> && patch.step == 1 && patch.columns >= kLanes) {
      // The last vector overlaps the one before.
      const int last = patch.columns - kLanes;
      for (int x = 0; x < last; x += kLanes) simd::store(values + x, simd::load(pixels + x));
      simd::store(values + last, simd::load(pixels + last));
    } else {
      for (int x = 0; x < patch.columns; ++x) values[x] = pixels[x * patch.step];
    }
  });
}

template <typename T>
void scatter(Patch patch, float* weight) {  // NOLINT(readability-non-const-parameter)
  const float scale = weight != nullptr ? *weight : 1;
  patch.for_each_row<T>([&](T* pixels, const T* values) {
    int x = 0;
    for (; std::same_as<T, float> && patch.step == 1 && x <= patch.columns - kLanes; x += kLanes) {
      simd::store(pixels + x, simd::load(pixels + x) + simd::load(values + x) * scale);
    }
    for (; x < patch.columns; ++x) pixels[x * patch.step] += values[x] * scale;
  });
}

void correlate(Patch patch, float* sum) {
  F32x4 low{};
  F32x4 high{};
  float rest = 0;
  const ptrdiff_t step = patch.step;
  patch.for_each_row<float>([&](const float* pixels, const float* values) {
    int left = patch.columns;
    if (step == 1) {
      for (; left >= 2 * kLanes; left -= 2 * kLanes, pixels += 2 * kLanes, values += 2 * kLanes) {
        low = simd::multiply_add(simd::load(pixels), simd::load(values), low);
        high = simd::multiply_add(simd::load(pixels + kLanes), simd::load(values + kLanes), high);
      }
      for (; left > 0; left -= kLanes, pixels += kLanes, values += kLanes) {
        high += simd::first_lanes(simd::load(pixels) * simd::load(values), left);
      }
      return;
    }
    for (; left >= kLanes; left -= kLanes, pixels += kLanes * step, values += kLanes) {
      low += F32x4{pixels[0], pixels[step], pixels[2 * step], pixels[3 * step]} * simd::load(values);
    }
    for (int x = 0; x < left; ++x) rest += pixels[x * step] * values[x];
  });
  *sum += simd::sum_lanes(low + high) + rest;
}

/// A channel is one task, so each sum has one order.
[[gnu::noinline]] void for_each_patch(const WindowBlock& block, PatchKernel kernel, float* weights) {
  const Layout& images = block.images.layout;
  const Layout& values = block.values.layout;
  const int taps = block.y.taps * block.x.taps;
  const int64_t cost = int64_t{taps} * images.shape[0] * block.y.out * (block.x.out / 2 + 4);
  parallel_for(images.shape[1], cost, [&](int begin, int end, int) {
    for (int channel = begin; channel < end; ++channel) {
      for (int tap = 0; tap < taps; ++tap) {
        const Reach y = reach_of(block.y, tap / block.x.taps);
        const Reach x = reach_of(block.x, tap % block.x.taps);
        if (y.count == 0 || x.count == 0) continue;
        const int pixel =
            images.offset + channel * images.strides[1] + y.pixel * images.strides[2] + x.pixel * images.strides[3];
        const int value = values.offset + channel * values.strides[1] + tap * block.tap_stride +
                          y.first * values.strides[2] + x.first;
        // A stride that is never taken may be too large to multiply.
        const ptrdiff_t row_step = y.count > 1 ? block.y.stride * images.strides[2] : 0;
        const ptrdiff_t step = x.count > 1 ? block.x.stride * images.strides[3] : 0;
        for (int image = 0; image < images.shape[0]; ++image) {
          kernel(
              {block.images.at(pixel + image * images.strides[0]), block.values.at(value + image * values.strides[0]),
               row_step, values.strides[2], step, y.count, x.count},
              weights != nullptr ? weights + channel * taps + tap : nullptr);
        }
      }
    }
  });
}

}  // namespace

void gather_windows(const WindowBlock& block) {
  for_each_patch(block, block.images.dtype == DType::kFloat32 ? gather<float> : gather<double>, nullptr);
}

void scatter_windows(const WindowBlock& block, const float* weights) {
  for_each_patch(block, block.images.dtype == DType::kFloat32 ? scatter<float> : scatter<double>,
                 const_cast<float*>(weights));
}

void correlate_windows(const WindowBlock& block, float* sums) { for_each_patch(block, correlate, sums); }

}  // namespace fourlane::kernels
