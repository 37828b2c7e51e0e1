#pragma once

#include <array>

#include "simd/vector.h"

namespace fourlane::simd {

/// kFirst + kRest[0] x + kRest[1] x² + ..., by Horner's rule.
template <double kFirst, double... kRest>
[[gnu::always_inline]] inline F32x4 polynomial(F32x4 x) {
  if constexpr (sizeof...(kRest) == 0) {
    return constant<kFirst>();
  } else {
    return multiply_add(polynomial<kRest...>(x), x, constant<kFirst>());
  }
}

/// The same for several vectors in step. Each step waits for the one before, and a processor looks too short a way
/// ahead to overlap whole chains.
template <double kFirst, double... kRest, size_t kCount>
[[gnu::always_inline]] inline std::array<F32x4, kCount> polynomial(const std::array<F32x4, kCount>& x) {
  std::array<F32x4, kCount> sums;
  if constexpr (sizeof...(kRest) == 0) {
    unrolled<kCount>([&](int i) { sums[i] = constant<kFirst>(); });
  } else {
    sums = polynomial<kRest...>(x);
    unrolled<kCount>([&](int i) { sums[i] = multiply_add(sums[i], x[i], constant<kFirst>()); });
  }
  return sums;
}

}  // namespace fourlane::simd
