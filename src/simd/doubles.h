#pragma once

#include "simd/vector.h"

/// Four float32 lanes as two pairs of doubles, for steps that need the precision.
namespace fourlane::simd {

inline F64x2 low_doubles(F32x4 x) {
#ifdef __wasm_simd128__
  return std::bit_cast<F64x2>(wasm_f64x2_promote_low_f32x4(std::bit_cast<v128_t>(x)));
#else
  return F64x2{x[0], x[1]};
#endif
}

inline F64x2 high_doubles(F32x4 x) { return low_doubles(__builtin_shufflevector(x, x, 2, 3, 2, 3)); }

inline F32x4 to_floats(F64x2 low, F64x2 high) {
#ifdef __wasm_simd128__
  const auto narrow = [](F64x2 pair) {
    return std::bit_cast<F32x4>(wasm_f32x4_demote_f64x2_zero(std::bit_cast<v128_t>(pair)));
  };
  return __builtin_shufflevector(narrow(low), narrow(high), 0, 1, 4, 5);
#else
  return F32x4{static_cast<float>(low[0]), static_cast<float>(low[1]), static_cast<float>(high[0]),
               static_cast<float>(high[1])};
#endif
}

/// Applies a function of F64x2 arguments to both halves, and rounds the result once.
template <typename Function, typename... Arguments>
[[gnu::always_inline]] inline F32x4 in_doubles(Function function, Arguments... arguments) {
  return to_floats(function(low_doubles(arguments)...), function(high_doubles(arguments)...));
}

/// Rounds to the nearest integer, for sizes below 2^51.
inline F64x2 round_to_even(F64x2 x) { return (x + stored_double<0x1.8p52>)-stored_double<0x1.8p52>; }

/// `fast`, but `exact(a, b)` in the lanes of `mask`. The other lanes are untouched, so that no result depends on
/// its neighbours.
inline F32x4 patch_lanes(F32x4 fast, I32x4 mask, double (*exact)(double, double), F32x4 a, F32x4 b) {
  if (!any(mask)) return fast;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (mask[lane] != 0) fast[lane] = static_cast<float>(exact(a[lane], b[lane]));
  }
  return fast;
}

/// The exact remainder with the sign of `a`, as in C.
inline F32x4 fmod(F32x4 a, F32x4 b) {
  const F32x4 size = abs(a);
  const F32x4 divisor = abs(b);
  const auto remainder = [](F64x2 x, F64x2 y) {
    const F64x2 nearest = x - round_to_even(x / y) * y;
    return nearest < F64x2{} ? nearest + y : nearest;
  };
  // While the quotient has at most 24 bits, its product with the divisor is exact in a double.
  const I32x4 is_easy = (size < divisor * constant<0x1p23>()) & (divisor < constant<kInfinity>());
  return patch_lanes(copysign(in_doubles(remainder, size, divisor), a), ~is_easy, std::fmod, a, b);
}
using std::fmod;

}  // namespace fourlane::simd
