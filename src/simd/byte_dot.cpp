#include "simd/byte_dot.h"

#include <algorithm>
#include <optional>

namespace fourlane::simd {
namespace {

std::optional<ByteDot> probed;

/// Whether four equal products sum exactly, for every pair of some extreme bytes.
bool is_exact(ByteDot reading) {
  // Volatile, so that the compiler leaves the instruction to the engine.
  static const volatile int8_t kBytes[] = {-128, -127, -56, -1, 100, 127};
  for (const int8_t first : kBytes) {
    for (const int8_t second : kBytes) {
      if (reading == ByteDot::kSigned && first == INT8_MIN && second == INT8_MIN) continue;
      const int product = first * (reading == ByteDot::kSigned ? second : static_cast<uint8_t>(second));
      if (dot_add(I8x16{} + first, I8x16{} + second, I32x4{})[0] != 4 * product) return false;
    }
  }
  return true;
}

ByteDot probe() {
  if (is_exact(ByteDot::kUnsigned)) return ByteDot::kUnsigned;
  return is_exact(ByteDot::kSigned) ? ByteDot::kSigned : ByteDot::kSevenBits;
}

#ifndef __wasm__
ByteDot imitated = ByteDot::kAbsent;
#endif

}  // namespace

ByteDot byte_dot() {
#ifndef __wasm__
  if (imitated == ByteDot::kAbsent) return ByteDot::kAbsent;
#endif
  if (!kHasByteDot) return ByteDot::kAbsent;
  if (!probed) probed = probe();
  return *probed;
}

#ifndef __wasm__
void imitate_byte_dot(ByteDot kind) {
  imitated = kind;
  probed.reset();
}

I32x4 imitated_dot_add(I8x16 first, I8x16 second, I32x4 sums) {
  auto totals = as<U32x4>(sums);
  for (int at = 0; at < 16; at += 2) {
    const auto product = [&](int i) {
      return first[i] * (imitated == ByteDot::kSigned ? second[i] : static_cast<uint8_t>(second[i]));
    };
    int pair = product(at) + product(at + 1);
    if (imitated == ByteDot::kSevenBits) pair = std::clamp<int>(pair, INT16_MIN, INT16_MAX);
    if (imitated == ByteDot::kSigned) pair = static_cast<int16_t>(pair);
    totals[at / 4] += pair;
  }
  return as<I32x4>(totals);
}
#endif

}  // namespace fourlane::simd
