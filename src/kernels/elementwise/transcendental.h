#pragma once

#include <numbers>

#include "kernels/elementwise/arithmetic.h"
#include "simd/erf.h"
#include "simd/exponential.h"
#include "simd/logarithm.h"
#include "simd/trigonometry.h"

namespace fourlane::kernels::functors {

// clang-format off
struct Exp { template <FloatLanes V> V operator()(V x) const { return simd::exp(x); } };
struct Expm1 { template <FloatLanes V> V operator()(V x) const { return simd::expm1(x); } };
struct Log { template <FloatLanes V> V operator()(V x) const { return simd::log(x); } };
struct Log1p { template <FloatLanes V> V operator()(V x) const { return simd::log1p(x); } };
struct Log2 { template <FloatLanes V> V operator()(V x) const { return simd::log2(x); } };
struct Log10 { template <FloatLanes V> V operator()(V x) const { return simd::log10(x); } };
struct Sin { template <FloatLanes V> V operator()(V x) const { return simd::sin(x); } };
struct Cos { template <FloatLanes V> V operator()(V x) const { return simd::cos(x); } };
struct Tan { template <FloatLanes V> V operator()(V x) const { return simd::tan(x); } };
struct Asin { template <FloatLanes V> V operator()(V x) const { return simd::asin(x); } };
struct Acos { template <FloatLanes V> V operator()(V x) const { return simd::acos(x); } };
struct Atan { template <FloatLanes V> V operator()(V x) const { return simd::atan(x); } };
struct Atan2 { template <FloatLanes V> V operator()(V y, V x) const { return simd::atan2(y, x); } };
struct Sinh { template <FloatLanes V> V operator()(V x) const { return simd::sinh(x); } };
struct Cosh { template <FloatLanes V> V operator()(V x) const { return simd::cosh(x); } };
struct Erf { template <FloatLanes V> V operator()(V x) const { return simd::erf(x); } };
struct Copysign { template <FloatLanes V> V operator()(V a, V b) const { return simd::copysign(a, b); } };
// clang-format on

/// A float32 function in two halves, which its kernel runs in two passes.
template <auto kBegin, auto kFinish>
struct InHalves {
  [[gnu::always_inline]] static auto begin(F32x4 x) { return kBegin(x); }
  [[gnu::always_inline]] static F32x4 finish(F32x4 x, decltype(kBegin(x)) begun) { return kFinish(x, begun); }
  F32x4 operator()(F32x4 x) const { return finish(x, begin(x)); }
};

struct Tanh : InHalves<simd::begin_tanh, simd::finish_tanh> {
  using InHalves::operator();
  template <std::same_as<double> V>
  V operator()(V x) const {
    return std::tanh(x);
  }
};

/// log1p(`excess`), where that stands for log(2x) once x is so great that `excess` may have overflowed.
template <FloatLanes V>
inline V log_of_doubled(V x, V excess) {
  const auto is_great = x > constant<0x1p60, V>();
  return simd::log1p(is_great ? x : excess) + (is_great ? constant<std::numbers::ln2, V>() : V{});
}

struct Asinh {
  template <FloatLanes V>
  V operator()(V x) const {
    const V one = constant<1, V>();
    const V size = simd::abs(x);
    return simd::copysign(log_of_doubled(size, size + x * x / (one + simd::sqrt(one + x * x))), x);
  }
};

struct Acosh {
  template <FloatLanes V>
  V operator()(V x) const {
    const V one = constant<1, V>();
    return log_of_doubled(x, x - one + simd::sqrt(x - one) * simd::sqrt(x + one));
  }
};

struct Atanh {
  template <FloatLanes V>
  V operator()(V x) const {
    const V size = simd::abs(x);
    return simd::copysign(constant<0.5, V>() * simd::log1p((size + size) / (constant<1, V>() - size)), x);
  }
};

struct Hypot {
  template <std::same_as<double> V>
  V operator()(V a, V b) const {
    return std::hypot(a, b);
  }
  /// No square of a float overflows a double. An infinity beats NaN.
  F32x4 operator()(F32x4 a, F32x4 b) const {
    const auto length = [](simd::F64x2 x, simd::F64x2 y) {
      const simd::F64x2 squared = x * x + y * y;
      return simd::F64x2{std::sqrt(squared[0]), std::sqrt(squared[1])};
    };
    const F32x4 infinity = constant<simd::kInfinity>();
    return simd::abs(a) == infinity || simd::abs(b) == infinity ? infinity : simd::in_doubles(length, a, b);
  }
};

/// Measured from the nearer end, so that both are met exactly.
struct Lerp {
  template <FloatLanes V>
  V operator()(V start, V end, V weight) const {
    const auto is_near_start = simd::abs(weight) < constant<0.5, V>();
    return (is_near_start ? start : end) + (is_near_start ? weight : weight - constant<1, V>()) * (end - start);
  }
};

struct Pow {
  template <FloatLanes V>
  V operator()(V base, V exponent) const {
    return simd::pow(base, exponent);
  }
  /// A negative exponent truncates the result to 0, unless the base is 1 or -1.
  template <std::same_as<int64_t> V>
  V operator()(V base, V exponent) const {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    V result = 1;
    for (uint64_t rest = wrapping(exponent); rest != 0; rest >>= 1) {
      if ((rest & 1) != 0) result = Mul{}(result, base);
      base = Square{}(base);
    }
    return result;
  }
};

struct Logaddexp {
  template <FloatLanes V>
  V operator()(V a, V b) const {
    // Equal infinities are no distance apart, though their difference is NaN.
    const V distance = a == b ? V{} : simd::abs(a - b);
    return simd::pick_max(a, b) + simd::log1p(simd::exp(-distance));
  }
};

}  // namespace fourlane::kernels::functors
