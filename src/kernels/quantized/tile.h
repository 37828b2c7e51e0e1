#pragma once

#include <type_traits>

#include "kernels/quantized/format.h"

namespace fourlane::kernels::quantized {

// A step has 8 dots and 8 adds for 6 loads, which keeps four vector units busy, in 12 of V8's 15 registers.
inline constexpr int kTileRows = 4;
inline constexpr int kTileStrips = 2;
inline constexpr int kTileColumns = kTileStrips * kStripRows;

/// The steps of a group: a vector of codes each.
constexpr int steps_of(Dot dot) { return dot == Dot::kWords ? 2 * kQuads : kQuads; }

/// Adds a tile's products to `sums`, for `steps` steps of each group from `first_step` on: all, or a half of them.
/// The float sums live in memory, to leave the registers to the integer ones.
template <Dot kDot>
void add_tile(float* sums, int stride, const ActivationGroup* values, const WeightGroup* weights, int groups,
              int first_step, int steps) {
  using Operand = std::conditional_t<kDot == Dot::kWords, simd::I16x8, simd::I8x16>;
  using Sum = std::conditional_t<kDot == Dot::kPairs, simd::I16x8, simd::I32x4>;
  constexpr int kSteps = steps_of(kDot);
  const int half = first_step > 0 ? 1 : 0;
  const size_t word_bytes = simd::hidden_distance<sizeof(int32_t)>();
  const size_t row_bytes = simd::hidden_distance<sizeof(ActivationGroup)>();

  for (; groups > 0; --groups, values += kTileRows, weights += kTileStrips) {
    Sum dots[kTileRows][kTileStrips];
    simd::unrolled<kTileRows>([&](int row) {
      simd::unrolled<kTileStrips>(
          [&](int strip) { dots[row][strip] = simd::broadcast<Sum>(&values[row].starts[half]); });
    });
    const auto* words = reinterpret_cast<const char*>(values->words + first_step);
    const auto* codes = reinterpret_cast<const char*>(weights->codes + first_step);
    const char* const end = words + steps * sizeof(int32_t);
    // As in the dense tile, an exit after each step keeps the compiler from regrouping them.
#pragma GCC unroll 16
    for (int step = 0; step < kSteps; ++step) {
      simd::unrolled<kTileRows>([&](int row) {
        const auto value = simd::broadcast<Operand>(words + row * row_bytes);
        simd::unrolled<kTileStrips>([&](int strip) {
          const auto code = simd::load<Operand>(codes + strip * sizeof(WeightGroup) + step * sizeof(Operand));
          if constexpr (kDot == Dot::kFours) {
            dots[row][strip] = simd::dot_add(value, code, dots[row][strip]);
          } else {
            dots[row][strip] += simd::dot_pairs(value, code);
          }
        });
      });
      words += word_bytes;
      if (words == end) break;
    }
    const simd::F32x4 scales[] = {weights[0].scale, weights[1].scale};
    simd::unrolled<kTileRows>([&](int row) {
      const simd::F32x4 scale = simd::splat(values[row].scale);
      simd::unrolled<kTileStrips>([&](int strip) {
        float* const sum = sums + row * stride + strip * kStripRows;
        simd::I32x4 dot;
        if constexpr (kDot == Dot::kPairs) {
          dot = simd::add_pairs(dots[row][strip]);
        } else {
          dot = dots[row][strip];
        }
        simd::store(sum, simd::multiply_add(simd::to_float(dot), scales[strip] * scale, simd::load(sum)));
      });
    });
  }
}

}  // namespace fourlane::kernels::quantized
