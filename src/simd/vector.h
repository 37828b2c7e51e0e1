#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

/// 128-bit vectors, as the compiler's vector types: operators work lane by lane, a comparison gives a mask, and
/// `mask ? a : b` selects. They compile natively too. Most functions here also take one scalar lane, so that a
/// functor is written once.
namespace fourlane::simd {

using F32x4 = float __attribute__((vector_size(16)));
using F64x2 = double __attribute__((vector_size(16)));
using I32x4 = int32_t __attribute__((vector_size(16)));
using U32x4 = uint32_t __attribute__((vector_size(16)));
using U16x8 = uint16_t __attribute__((vector_size(16)));
using U8x16 = uint8_t __attribute__((vector_size(16)));

inline constexpr int kLanes = 4;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

#ifdef __wasm_relaxed_simd__
inline constexpr bool kRelaxed = true;
#else
inline constexpr bool kRelaxed = false;
#endif

template <typename V>
concept FloatLanes = std::same_as<V, F32x4> || std::same_as<V, F64x2> || std::same_as<V, double>;
template <typename V>
concept IntegerLanes = std::same_as<V, I32x4> || std::same_as<V, int64_t>;
/// The types that elementwise ops compute in.
template <typename V>
concept Lanes = FloatLanes<V> || IntegerLanes<V>;

/// Calls `body(0)` to `body(kCount - 1)` with no loop, so that arrays indexed by its argument stay in registers.
template <int kCount, typename Body>
[[gnu::always_inline]] inline void unrolled(Body body) {
#pragma GCC unroll 32
  for (int i = 0; i < kCount; ++i) body(i);
}

/// Needs no alignment.
template <typename V = F32x4>
[[gnu::always_inline]] inline V load(const void* source) {
  V value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <typename V>
[[gnu::always_inline]] inline void store(void* target, V value) {
  std::memcpy(target, &value, sizeof value);
}

/// Stores the first `count` lanes; all four if it is more.
inline void store_first(float* target, F32x4 value, int count) {
  if (count >= kLanes) {
    store(target, value);
    return;
  }
  if (count > 0) target[0] = value[0];
  if (count > 1) target[1] = value[1];
  if (count > 2) target[2] = value[2];
}

inline F32x4 splat(float value) { return F32x4{value, value, value, value}; }
inline I32x4 bits(F32x4 value) { return std::bit_cast<I32x4>(value); }
inline F32x4 from_bits(I32x4 value) { return std::bit_cast<F32x4>(value); }
inline F32x4 to_float(I32x4 value) { return __builtin_convertvector(value, F32x4); }

// V8 rebuilds a vector literal from integer moves each time round a loop. The compiler cannot fold a weak
// constant, so it loads it once before the loop instead.
template <uint32_t kBits>
[[gnu::weak]] extern const U32x4 stored_constant = {kBits, kBits, kBits, kBits};

template <uint32_t kBits>
[[gnu::always_inline]] inline I32x4 bit_pattern() {
  return std::bit_cast<I32x4>(stored_constant<kBits>);
}

/// `kBytes`, hidden from the compiler, for stepping from one broadcast to the next. A known distance would become the
/// load's offset, which costs V8 an instruction, and has WebKit go by way of an integer register.
template <uint32_t kBytes>
[[gnu::always_inline]] inline size_t hidden_distance() {
  return bit_pattern<kBytes>()[0];
}

template <double kValue>
[[gnu::weak]] extern const F64x2 stored_double = {kValue, kValue};

/// `kValue` in every lane of V.
template <auto kValue, typename V = F32x4>
[[gnu::always_inline]] inline V constant() {
  if constexpr (std::same_as<V, F32x4>) {
    return from_bits(bit_pattern<std::bit_cast<uint32_t>(static_cast<float>(kValue))>());
  } else if constexpr (std::same_as<V, F64x2>) {
    return stored_double<static_cast<double>(kValue)>;
  } else if constexpr (std::same_as<V, I32x4>) {
    return bit_pattern<static_cast<uint32_t>(kValue)>();
  } else {
    return static_cast<V>(kValue);
  }
}

/// `value` where `mask` is set, else +0.
inline F32x4 keep(I32x4 mask, F32x4 value) { return from_bits(mask & bits(value)); }

/// The first `count` lanes of `value`, and `fill` in the others.
inline F32x4 first_lanes(F32x4 value, int count, F32x4 fill = F32x4{}) {
  return I32x4{0, 1, 2, 3} < count ? value : fill;
}

/// a * b + c: rounded once where the relaxed build has the instruction, else twice.
[[gnu::always_inline]] inline F32x4 multiply_add(F32x4 a, F32x4 b, F32x4 c) {
#ifdef __wasm_relaxed_simd__
  return std::bit_cast<F32x4>(
      wasm_f32x4_relaxed_madd(std::bit_cast<v128_t>(a), std::bit_cast<v128_t>(b), std::bit_cast<v128_t>(c)));
#else
  return a * b + c;
#endif
}
[[gnu::always_inline]] inline F64x2 multiply_add(F64x2 a, F64x2 b, F64x2 c) {
#ifdef __wasm_relaxed_simd__
  return std::bit_cast<F64x2>(
      wasm_f64x2_relaxed_madd(std::bit_cast<v128_t>(a), std::bit_cast<v128_t>(b), std::bit_cast<v128_t>(c)));
#else
  return a * b + c;
#endif
}
inline double multiply_add(double a, double b, double c) { return a * b + c; }

/// One instruction each. They return `a` if either is NaN.
template <typename V>
[[gnu::always_inline]] inline V pick_max(V a, V b) {
  return a < b ? b : a;
}
template <typename V>
[[gnu::always_inline]] inline V pick_min(V a, V b) {
  return b < a ? b : a;
}

/// `value`, or NaN where `source` is.
template <Lanes V>
[[gnu::always_inline]] inline V with_nan_of(V source, V value) {
  if constexpr (std::same_as<V, F32x4>) {
    return from_bits(bits(value) | (source != source));
  } else {
    return source != source ? source : value;
  }
}

/// NaN if either is.
template <Lanes V>
[[gnu::always_inline]] inline V maximum(V a, V b) {
  return with_nan_of(b, pick_max(a, b));
}
template <Lanes V>
[[gnu::always_inline]] inline V minimum(V a, V b) {
  return with_nan_of(b, pick_min(a, b));
}

/// Applies a scalar function to each lane.
template <typename Function>
inline F32x4 map_lanes(F32x4 x, Function function) {
  return F32x4{function(x[0]), function(x[1]), function(x[2]), function(x[3])};
}

#ifdef __wasm_simd128__
#define FOURLANE_LANEWISE(name, intrinsic, portable)                                               \
  inline F32x4 name(F32x4 x) { return std::bit_cast<F32x4>(intrinsic(std::bit_cast<v128_t>(x))); } \
  inline double name(double x) { return portable(x); }
#else
#define FOURLANE_LANEWISE(name, intrinsic, portable)                \
  inline F32x4 name(F32x4 x) {                                      \
    return map_lanes(x, [](float lane) { return portable(lane); }); \
  }                                                                 \
  inline double name(double x) { return portable(x); }
#endif
FOURLANE_LANEWISE(abs, wasm_f32x4_abs, std::fabs)
FOURLANE_LANEWISE(sqrt, wasm_f32x4_sqrt, std::sqrt)
FOURLANE_LANEWISE(floor, wasm_f32x4_floor, std::floor)
FOURLANE_LANEWISE(ceil, wasm_f32x4_ceil, std::ceil)
FOURLANE_LANEWISE(trunc, wasm_f32x4_trunc, std::trunc)
FOURLANE_LANEWISE(round_to_even, wasm_f32x4_nearest, std::rint)
#undef FOURLANE_LANEWISE

#ifdef __wasm_simd128__
inline F64x2 abs(F64x2 x) { return std::bit_cast<F64x2>(wasm_f64x2_abs(std::bit_cast<v128_t>(x))); }
inline F64x2 sqrt(F64x2 x) { return std::bit_cast<F64x2>(wasm_f64x2_sqrt(std::bit_cast<v128_t>(x))); }
#else
inline F64x2 abs(F64x2 x) { return F64x2{abs(x[0]), abs(x[1])}; }
inline F64x2 sqrt(F64x2 x) { return F64x2{sqrt(x[0]), sqrt(x[1])}; }
#endif

inline I32x4 sign_bit(F32x4 x) { return bits(x) & bit_pattern<0x80000000U>(); }
inline F32x4 copysign(F32x4 size, F32x4 sign) { return from_bits(bits(abs(size)) | sign_bit(sign)); }
inline double copysign(double size, double sign) { return std::copysign(size, sign); }

inline bool any(I32x4 mask) {
#ifdef __wasm_simd128__
  return wasm_v128_any_true(std::bit_cast<v128_t>(mask));
#else
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

/// Folds the four lanes as (0, 2), (1, 3), and then those two.
template <typename Combine>
[[gnu::always_inline]] inline float fold_lanes(F32x4 x, Combine combine) {
  x = combine(x, __builtin_shufflevector(x, x, 2, 3, 0, 1));
  return combine(x, __builtin_shufflevector(x, x, 1, 0, 3, 2))[0];
}
inline float sum_lanes(F32x4 x) {
  return fold_lanes(x, [](F32x4 a, F32x4 b) { return a + b; });
}

/// Lanes 0 and 1 of both, alternating; and likewise lanes 2 and 3.
inline F32x4 interleave_low(F32x4 a, F32x4 b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
inline F32x4 interleave_high(F32x4 a, F32x4 b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); }
/// Every other of the eight lanes.
inline F32x4 even_lanes(F32x4 a, F32x4 b) { return __builtin_shufflevector(a, b, 0, 2, 4, 6); }
inline F32x4 odd_lanes(F32x4 a, F32x4 b) { return __builtin_shufflevector(a, b, 1, 3, 5, 7); }

/// Transposes the 4 x 4 matrix whose rows are given.
[[gnu::always_inline]] inline void transpose(F32x4& a, F32x4& b, F32x4& c, F32x4& d) {
  const F32x4 ab_low = interleave_low(a, b);
  const F32x4 ab_high = interleave_high(a, b);
  const F32x4 cd_low = interleave_low(c, d);
  const F32x4 cd_high = interleave_high(c, d);
  a = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
  b = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
  c = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
  d = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

}  // namespace fourlane::simd
