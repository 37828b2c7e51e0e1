#include "kernels/quantized/activations.h"

#include <algorithm>
#include <cmath>

#include "kernels/quantized/group.h"

namespace fourlane::kernels::quantized {
namespace {

using simd::I32x4;

constexpr float kByteSteps = 127;
constexpr float kWordSteps = 4095;
// Steps per unit would overflow for a group that is smaller still.
constexpr float kLeastSize = 0x1p-115F;

I32x4 evens_first(I32x4 quad) { return __builtin_shufflevector(quad, quad, 0, 2, 1, 3); }

int total_of(I32x4 lanes) { return lanes[0] + lanes[1] + lanes[2] + lanes[3]; }

void store_words(int32_t* words, const I32x4 (&quads)[kQuads]) {
  simd::unrolled<kQuads / 2>([&](int pair) {
    const int quad = 2 * pair;
    simd::store(words + 2 * quad, simd::narrow(evens_first(quads[quad]), evens_first(quads[quad + 1])));
  });
}

// Byte dots add into two 16-bit lanes, so each starts from half.
int32_t split_over_halves(int start) {
  return static_cast<int32_t>(static_cast<uint32_t>(start / 2) << 16 | static_cast<uint16_t>(start - start / 2));
}

void round_group(ActivationGroup& group, const float* values, const Format& format, const Kernels& kernels) {
  const float largest = largest_size(values);
  if (!std::isfinite(largest)) {
    group = {};
    group.scale = NAN;
    return;
  }
  const bool in_bytes = simd::kHasByteDot && kernels.dot != Dot::kWords;
  const float steps = in_bytes ? kByteSteps : kWordSteps;
  const float size = std::max(largest, kLeastSize);
  I32x4 quads[kQuads];
  I32x4 halves[2]{};
  simd::unrolled<kQuads>([&](int quad) {
    quads[quad] = simd::round_to_int(simd::load(values + 4 * quad) * (steps / size));
    halves[2 * quad / kQuads] += quads[quad];
  });
  const int sum = total_of(halves[0] + halves[1]);

  // An exact 0 keeps subnormals, which are slow, out of the products.
  group.scale = largest == 0 ? 0 : size / steps;
  group.sum = group.scale * static_cast<float>(sum);
  if (in_bytes) {
    store_bytes(group.words, quads);
  } else {
    store_words(group.words, quads);
  }
  const int zero = format.zero + kernels.lift;
  const int second = in_bytes && format.has_multipliers ? total_of(halves[1]) : 0;
  group.starts[0] = -zero * (sum - second);
  group.starts[1] = -zero * second;
  if (kernels.dot == Dot::kPairs) group.starts[0] = split_over_halves(group.starts[0]);
}

}  // namespace

void round_activations(ActivationGroup* groups, int stride, const float* row, const Strips& weights,
                       const Kernels& kernels) {
  int column = 0;
  for (int left = weights.groups(); left > 0; --left, groups += stride) {
    const int count = std::min(kGroupSize, weights.columns - column);
    PaddedGroup padded;
    round_group(*groups, padded.of(row + column, count), *weights.format, kernels);
    column += count;
  }
}

}  // namespace fourlane::kernels::quantized
