// The loops around a transform that would take several passes as ops. `doubles` says whether the tensors are float64.
#include <cmath>

#include "extensions/extension.h"
#include "extensions/fft/complex.h"
#include "simd/doubles.h"

namespace fourlane::fft {
namespace {

/// Calls `body` with the addresses as those of doubles or of floats.
template <typename Body, typename... Addresses>
void typed(bool doubles, Body body, Addresses... addresses) {
  if (doubles) {
    body(static_cast<double*>(addresses)...);
  } else {
    body(static_cast<float*>(addresses)...);
  }
}

/// No square overflows or vanishes, and an infinite part wins over NaN.
template <typename V>
V modulus(Complex<V> z) {
  if constexpr (std::is_same_v<V, simd::F32x4>) {
    const auto root = [](simd::F64x2 re, simd::F64x2 im) { return __builtin_elementwise_sqrt(re * re + im * im); };
    const V infinity = simd::constant<simd::kInfinity>();
    const simd::I32x4 is_infinite = (simd::abs(z.re) == infinity) | (simd::abs(z.im) == infinity);
    return is_infinite ? infinity : simd::in_doubles(root, z.re, z.im);
  } else if constexpr (std::is_same_v<V, simd::F64x2>) {
    return V{std::hypot(z.re[0], z.im[0]), std::hypot(z.re[1], z.im[1])};
  } else {
    return static_cast<V>(std::hypot(double{z.re}, double{z.im}));
  }
}

template <typename T>
T dot(const T* a, const T* b, int count) {
  Vector<T> sums = {};
  T sum = 0;
  for_lanes<T>(0, count, [&]<typename V>(V, int index) {
    const V product = simd::load<V>(a + index) * simd::load<V>(b + index);
    if constexpr (std::is_same_v<V, T>) {
      sum += product;
    } else {
      sums += product;
    }
  });
  simd::unrolled<kLanes<T>>([&](int lane) { sum += sums[lane]; });
  return sum;
}

template <typename T>
void add_scaled(T* target, const T* source, T factor, int count) {
  for_lanes<T>(0, count, [&]<typename V>(V, int index) {
    simd::store(target + index, simd::load<V>(target + index) + simd::load<V>(source + index) * factor);
  });
}

}  // namespace

FOURLANE_EXPORT(abs)
void absolute(bool doubles, void* numbers, void* moduli, int count) {
  const auto body = [&]<typename T>(const T* source, T* target) {
    for_lanes<T>(0, count, [&]<typename V>(V, int index) {
      simd::store(target + index, modulus(load_pairs<V>(source + 2 * index)));
    });
  };
  typed(doubles, body, numbers, moduli);
}

FOURLANE_EXPORT(multiply)
void multiply(bool doubles, void* left, void* right, void* products, int count) {
  const auto body = [&]<typename T>(const T* a, const T* b, T* target) {
    for_lanes<T>(0, count, [&]<typename V>(V, int index) {
      store_pairs(target + 2 * index, load_pairs<V>(a + 2 * index) * load_pairs<V>(b + 2 * index));
    });
  };
  typed(doubles, body, left, right, products);
}

/// Copies complex numbers from [outer, height, middle, width] to [outer, width, middle, height].
FOURLANE_EXPORT(swapAxes)
void swap_axes(bool doubles, void* from, void* to, int outer, int height, int middle, int width) {
  // Enough rows to fill a cache line of the target, and few enough to stay cached at any stride.
  constexpr int kStrip = 8;
  const auto body = [&]<typename T>(const T* source, T* target) {
    for (int block = 0; block < outer * middle; ++block) {
      const int start = block / middle * height * middle * width;
      for (int top = 0; top < height; top += kStrip) {
        const int rows = std::min(kStrip, height - top);
        for (int column = 0; column < width; ++column) {
          const T* next = source + 2 * (start + (top * middle + block % middle) * width + column);
          T* place = target + 2 * (start + (column * middle + block % middle) * height + top);
          for (const T* const end = place + 2 * rows; place != end; place += 2, next += 2 * middle * width) {
            __builtin_memcpy(place, next, 2 * sizeof(T));
          }
        }
      }
    }
  };
  typed(doubles, body, from, to);
}

/// Adds the `count` frames of each row to its signal, `hop` samples apart. The last frame ends with the signal.
FOURLANE_EXPORT(overlapAdd)
void overlap_add(bool doubles, void* frames, void* signals, int rows, int count, int size, int hop) {
  const auto body = [&]<typename T>(const T* frame, T* signal) {
    for (int row = 0; row < rows; ++row, signal += (count - 1) * hop + size) {
      for (int index = 0; index < count; ++index, frame += size) add_scaled(signal + index * hop, frame, T{1}, size);
    }
  };
  typed(doubles, body, frames, signals);
}

/// Makes `to` samples of every `from`. Sample j is row j % `to` of `filters` times the 2 * `reach` old samples around
/// its place. If `transposed`, it adds each new sample's share to the old ones instead, as a gradient does.
FOURLANE_EXPORT(resample)
void resample(bool doubles, void* filters, void* old_rows, void* new_rows, int rows, int old_length, int new_length,
              int from, int to, int reach, bool transposed) {
  const int whole_step = from / to;
  const int part_step = from % to;
  const auto body = [&]<typename T>(const T* weights, T* old_samples, T* new_sample) {
    for (int row = 0; row < rows; ++row, old_samples += old_length) {
      // The new sample lies at place + part / to.
      int place = 0;
      int64_t part = 0;
      for (int index = 0, phase = 0; index < new_length; ++index, ++new_sample) {
        const int first = place + 1 - reach;
        const int begin = std::max(first, 0);
        const int count = std::min(first + 2 * reach, old_length) - begin;
        const T* filter = weights + 2 * reach * phase + (begin - first);
        if (transposed) {
          add_scaled(old_samples + begin, filter, *new_sample, count);
        } else {
          *new_sample = dot(old_samples + begin, filter, count);
        }
        if (++phase == to) phase = 0;
        part += part_step;
        place += whole_step + (part >= to ? 1 : 0);
        if (part >= to) part -= to;
      }
    }
  };
  typed(doubles, body, filters, old_rows, new_rows);
}

}  // namespace fourlane::fft
