#include "simd/logarithm.h"

#include <numbers>

#include "simd/doubles.h"
#include "simd/exponential.h"

namespace fourlane::simd {
namespace {

/// x = 2^exponent * mantissa, with the mantissa between √½ and √2.
struct Split {
  F32x4 exponent;
  F32x4 mantissa;
};

[[gnu::always_inline]] inline Split split(F32x4 x) {
  const I32x4 is_subnormal = x < constant<0x1p-126>();
  const U32x4 normal = std::bit_cast<U32x4>(is_subnormal ? x * constant<0x1p23>() : x);
  const I32x4 exponent = std::bit_cast<I32x4>(normal - std::bit_cast<U32x4>(constant<std::numbers::sqrt2 / 2>())) >> 23;
  return {to_float(exponent - (is_subnormal & constant<23, I32x4>())),
          std::bit_cast<F32x4>(normal - (std::bit_cast<U32x4>(exponent) << 23))};
}

/// With s = (m - 1) / (m + 1), log m = 2 (s + s³/3 + s⁵/5 + ...). The exact m - 1 is taken out as the leading term.
[[gnu::always_inline]] inline F32x4 log_near_one(F32x4 mantissa) {
  const F32x4 excess = mantissa - constant<1>();
  const F32x4 s = excess / (mantissa + constant<1>());
  const F32x4 square = s * s;
  const F32x4 tail = square * polynomial<2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9>(square);
  return multiply_add(s, tail - excess, excess);
}

/// The logarithm in the base where 2 has kLogOfTwo.
template <double kLogOfTwo>
[[gnu::always_inline]] inline F32x4 scaled_log(F32x4 x) {
  // The first part has 12 bits, so that its product with an exponent is exact.
  constexpr double kHigh = static_cast<int>(kLogOfTwo * 4096) / 4096.0;
  const auto [exponent, mantissa] = split(x);
  const F32x4 fine = multiply_add(log_near_one(mantissa), constant<kLogOfTwo / std::numbers::ln2>(),
                                  exponent * constant<kLogOfTwo - kHigh>());
  const F32x4 result = multiply_add(exponent, constant<kHigh>(), fine);
  const I32x4 is_ordinary = (x > F32x4{}) & (x < constant<kInfinity>());
  if (!any(~is_ordinary)) return result;
  // The square root is the right answer for infinity, NaN and negative numbers.
  return is_ordinary ? result : (x == F32x4{} ? constant<-kInfinity>() : sqrt(x));
}

template <double kFirst, double... kRest>
[[gnu::always_inline]] inline F64x2 series(F64x2 x) {
  if constexpr (sizeof...(kRest) == 0) {
    return stored_double<kFirst>;
  } else {
    return series<kRest...>(x) * x + stored_double<kFirst>;
  }
}

/// (2^exponent * mantissa)^power to about 1e-10, so that a result that float32 holds exactly comes out exactly.
[[gnu::noinline]] F64x2 pow_split(F64x2 exponent, F64x2 mantissa, F64x2 power) {
  const F64x2 s = (mantissa - stored_double<1.0>) / (mantissa + stored_double<1.0>);
  const F64x2 half_log = s * series<1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13>(s * s);
  F64x2 log2 = power * (exponent + half_log * stored_double<2 * std::numbers::log2e>);
  log2 = pick_min(pick_max(log2, stored_double<-200.0>), stored_double<200.0>);
  const F64x2 biased = log2 + stored_double<0x1.8p52 + 1023>;
  const F64x2 rest = (log2 - (biased - stored_double<0x1.8p52 + 1023>)) * stored_double<std::numbers::ln2>;
  using U64x2 = uint64_t __attribute__((vector_size(16)));
  return std::bit_cast<F64x2>(std::bit_cast<U64x2>(biased) << 52) *
         series<1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320>(rest);
}

}  // namespace

F32x4 log(F32x4 x) { return scaled_log<std::numbers::ln2>(x); }
F32x4 log2(F32x4 x) { return scaled_log<1.0>(x); }

double log2(double x) {
  if (x <= 0 || !std::isfinite(x)) return log(x);
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  const bool is_low = fraction < 1 / std::numbers::sqrt2;
  return (exponent - (is_low ? 1 : 0)) + log(is_low ? 2 * fraction : fraction) * std::numbers::log2e;
}
F32x4 log10(F32x4 x) { return scaled_log<std::numbers::ln2 / std::numbers::ln10>(x); }

F32x4 log1p(F32x4 x) {
  const F32x4 sum = x + constant<1>();
  // What rounding the sum lost, times the slope of log there.
  const F32x4 correction = (x - (sum - constant<1>())) / sum;
  return x == F32x4{} ? x : log(sum) + keep(correction == correction, correction);
}

F32x4 pow(F32x4 base, F32x4 exponent) {
  const F32x4 size = abs(base);
  const Split parts = split(size);
  const F32x4 magnitude = in_doubles(pow_split, parts.exponent, parts.mantissa, exponent);
  const I32x4 is_whole = trunc(exponent) == exponent;
  const F32x4 half = exponent * constant<0.5>();
  const F32x4 result = from_bits(bits(magnitude) | (sign_bit(base) & (trunc(half) != half)));
  const I32x4 is_ordinary = ((base > F32x4{}) | ((base < F32x4{}) & is_whole)) & (size < constant<kInfinity>()) &
                            (abs(exponent) < constant<kInfinity>());
  return patch_lanes(result, ~is_ordinary, std::pow, base, exponent);
}

}  // namespace fourlane::simd
