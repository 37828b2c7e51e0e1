#include "kernels/rotary.h"

#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {

void rotate_pairs(float* out, const Strided& input, const Strided& cosines, const float* sines, bool interleaved) {
  using simd::F32x4;
  using simd::kLanes;
  const int size = input.layout.shape.back();
  const int apart = interleaved ? kLanes : size / 2;
  parallel_for(element_count(input.layout.shape) / size, size + int64_t{100}, [&](int begin, int end, int) {
    for (int start = begin * size; start < end * size; start += size) {
      const auto* const row = static_cast<const float*>(input.at(input.layout.offset_of(start)));
      const int angles = cosines.layout.offset_of(start / 2);
      for (int pair = 0; pair < size / 2; pair += kLanes) {
        const int at = interleaved ? 2 * pair : pair;
        const F32x4 first = simd::load(row + at);
        const F32x4 second = simd::load(row + at + apart);
        const F32x4 x = interleaved ? simd::even_lanes(first, second) : first;
        const F32x4 y = interleaved ? simd::odd_lanes(first, second) : second;
        const F32x4 cosine = simd::load(cosines.at(angles + pair));
        const F32x4 sine = simd::load(sines + angles + pair);
        const F32x4 turned_x = x * cosine - y * sine;
        const F32x4 turned_y = y * cosine + x * sine;
        simd::store(out + start + at, interleaved ? simd::interleave_low(turned_x, turned_y) : turned_x);
        simd::store(out + start + at + apart, interleaved ? simd::interleave_high(turned_x, turned_y) : turned_y);
      }
    }
  });
}

}  // namespace fourlane::kernels
