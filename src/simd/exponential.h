#pragma once

#include <numbers>

#include "simd/polynomial.h"
#include "simd/vector.h"

// The exponential and its relatives. Each splits x into n ln 2 + r, and builds 2^n in a float's exponent bits.
// fit_polynomials.py gives the coefficients.
namespace fourlane::simd {
namespace detail {

// Adding this rounds to an integer n, and leaves n + 127 in the low bits, one shift away from 2^n.
inline constexpr double kRoundingBias = 0x1.8p23 + 127;
// ln 2 in two parts; the first has few enough bits that n times it is exact.
inline constexpr double kLn2High = 0x1.63p-1;
inline constexpr double kLn2Low = std::numbers::ln2 - kLn2High;

struct Reduced {
  F32x4 biased;  ///< n + kRoundingBias.
  F32x4 rest;    ///< Within ±ln(2) / 2.
};

[[gnu::always_inline]] inline Reduced reduce_by_ln2(F32x4 x) {
  const F32x4 biased = multiply_add(x, constant<std::numbers::log2e>(), constant<kRoundingBias>());
  const F32x4 n = biased - constant<kRoundingBias>();
  return {biased, multiply_add(n, constant<-kLn2Low>(), multiply_add(n, constant<-kLn2High>(), x))};
}

/// 2^n; n = -127 gives 0 and n = 128 infinity.
[[gnu::always_inline]] inline F32x4 power_of_two(F32x4 biased) {
  return std::bit_cast<F32x4>(std::bit_cast<U32x4>(biased) << 23);
}

template <typename V>
[[gnu::always_inline]] inline V exp_near_zero(const V& r) {
  return polynomial<1.0, 0.999999707, 0.499991495, 0.166676362, 0.0418979328, 0.00829031619>(r);
}

[[gnu::always_inline]] inline F32x4 expm1_near_zero(F32x4 r) {
  return multiply_add(r * r, polynomial<0.499999982, 0.166665437, 0.0416671996, 0.00836651444, 0.0013882524>(r), r);
}

/// For n from -126 to 127.
[[gnu::always_inline]] inline F32x4 expm1_of(Reduced x) {
  const F32x4 scale = power_of_two(x.biased);
  return multiply_add(scale, expm1_near_zero(x.rest), scale - constant<1>());
}

}  // namespace detail

/// exp for x up to 88.3, as softmax needs it. Results below 2^-126 may be 0.
[[gnu::always_inline]] inline F32x4 exp_bounded(F32x4 x) {
  const auto [biased, rest] = detail::reduce_by_ln2(pick_max(x, constant<-88>()));
  return detail::power_of_two(biased) * detail::exp_near_zero(rest);
}

/// The same for several vectors, which is quicker.
template <size_t kCount>
[[gnu::always_inline]] inline std::array<F32x4, kCount> exp_bounded(std::array<F32x4, kCount> x) {
  std::array<F32x4, kCount> biased;
  unrolled<kCount>([&](int i) {
    const detail::Reduced reduced = detail::reduce_by_ln2(pick_max(x[i], constant<-88>()));
    biased[i] = reduced.biased;
    x[i] = reduced.rest;
  });
  x = detail::exp_near_zero(x);
  unrolled<kCount>([&](int i) { x[i] *= detail::power_of_two(biased[i]); });
  return x;
}

/// 2^x for x up to 127. Results below 2^-126 may be 0.
[[gnu::always_inline]] inline F32x4 exp2_bounded(F32x4 x) {
  x = pick_max(x, constant<-127>());
  const F32x4 biased = x + constant<detail::kRoundingBias>();
  const F32x4 rest = x - (biased - constant<detail::kRoundingBias>());
  return detail::power_of_two(biased) *
         polynomial<1.0, 0.693146978, 0.240222421, 0.0555073375, 0.00967151345, 0.00132647296>(rest);
}

inline F32x4 exp(F32x4 x) {
  const auto [biased, rest] = detail::reduce_by_ln2(pick_min(pick_max(x, constant<-104>()), constant<89>()));
  // 2^n as two factors, so that results near overflow and subnormal ones come out right.
  const I32x4 n = bits(biased) - bits(constant<detail::kRoundingBias>());
  const I32x4 half = n >> 1;
  const F32x4 first = detail::power_of_two(from_bits(bits(biased) - half));
  const F32x4 second = detail::power_of_two(from_bits(half + constant<127, I32x4>()));
  return (detail::expm1_near_zero(rest) + constant<1>()) * first * second;
}

[[gnu::always_inline]] inline F32x4 sigmoid(F32x4 x) {
  return constant<1>() / (constant<1>() + exp_bounded(pick_min(-x, constant<89>())));
}

/// tanh in two halves. From 9.02 on the result rounds to 1.
[[gnu::always_inline]] inline detail::Reduced begin_tanh(F32x4 x) {
  return detail::reduce_by_ln2(pick_min(abs(x + x), constant<20>()));
}
[[gnu::always_inline]] inline F32x4 finish_tanh(F32x4 x, detail::Reduced doubled) {
  const F32x4 grown = detail::expm1_of(doubled);
  return from_bits(bits(grown / (grown + constant<2>())) | sign_bit(x));
}

F32x4 expm1(F32x4 x);
F32x4 sinh(F32x4 x);
F32x4 cosh(F32x4 x);

using std::cosh;
using std::exp;
using std::expm1;
using std::sinh;

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace fourlane::simd
