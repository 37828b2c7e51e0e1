#pragma once

#include <algorithm>
#include <type_traits>

#include "simd/vector.h"

/// Complex numbers in vectors. `T` is float or double, and `V` a vector of them or one alone. A tensor holds each real
/// part beside its imaginary part, and arithmetic wants a vector of each.
namespace fourlane::fft {

template <typename T>
using Vector = std::conditional_t<std::is_same_v<T, float>, simd::F32x4, simd::F64x2>;

template <typename T>
inline constexpr int kLanes = sizeof(Vector<T>) / sizeof(T);

template <typename V, typename T>
inline constexpr int kLanesIn = std::is_same_v<V, T> ? 1 : kLanes<T>;

template <typename V>
struct Complex {
  V re;
  V im;

  [[gnu::always_inline]] Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
  [[gnu::always_inline]] Complex operator-(Complex other) const { return {re - other.re, im - other.im}; }
  [[gnu::always_inline]] Complex operator*(V factor) const { return {re * factor, im * factor}; }
  [[gnu::always_inline]] Complex operator*(Complex other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  /// This plus i times `other`.
  [[gnu::always_inline]] Complex plus_i(Complex other) const { return {re - other.im, im + other.re}; }
  [[gnu::always_inline]] Complex minus_i(Complex other) const { return {re + other.im, im - other.re}; }
  [[gnu::always_inline]] Complex conjugate() const { return {re, -im}; }
};

/// One complex number for each lane.
template <typename T>
using Bundle = Complex<Vector<T>>;

template <typename V, typename T>
[[gnu::always_inline]] inline V splat(T value) {
  return value - V{};
}

/// Reads consecutive complex numbers of a tensor into the lanes, the last one first if `kReversed`.
template <typename V, bool kReversed = false, typename T>
[[gnu::always_inline]] inline Complex<V> load_pairs(const T* source) {
  const V a = simd::load<V>(source);
  const V b = simd::load<V>(source + kLanesIn<V, T>);
  if constexpr (std::is_same_v<V, T>) {
    return {a, b};
  } else if constexpr (kLanes<T> == 2) {
    const auto [first, second] = kReversed ? Complex<V>{b, a} : Complex<V>{a, b};
    return {__builtin_shufflevector(first, second, 0, 2), __builtin_shufflevector(first, second, 1, 3)};
  } else if constexpr (kReversed) {
    return {__builtin_shufflevector(b, a, 2, 0, 6, 4), __builtin_shufflevector(b, a, 3, 1, 7, 5)};
  } else {
    return {simd::even_lanes(a, b), simd::odd_lanes(a, b)};
  }
}

/// The opposite of `load_pairs`.
template <bool kReversed = false, typename V, typename T>
[[gnu::always_inline]] inline void store_pairs(T* target, Complex<V> z) {
  if constexpr (!std::is_same_v<V, T>) {
    if constexpr (kLanes<T> == 2) {
      z = {__builtin_shufflevector(z.re, z.im, 0, 2), __builtin_shufflevector(z.re, z.im, 1, 3)};
    } else {
      z = {simd::interleave_low(z.re, z.im), simd::interleave_high(z.re, z.im)};
      if (kReversed) {
        z = {__builtin_shufflevector(z.re, z.re, 2, 3, 0, 1), __builtin_shufflevector(z.im, z.im, 2, 3, 0, 1)};
      }
    }
    if (kReversed) z = {z.im, z.re};
  }
  simd::store(target, z.re);
  simd::store(target + kLanesIn<V, T>, z.im);
}

[[gnu::always_inline]] inline void transpose(simd::F32x4 (&rows)[4]) {
  simd::transpose(rows[0], rows[1], rows[2], rows[3]);
}

[[gnu::always_inline]] inline void transpose(simd::F64x2 (&rows)[2]) {
  const simd::F64x2 first = __builtin_shufflevector(rows[0], rows[1], 0, 2);
  rows[1] = __builtin_shufflevector(rows[0], rows[1], 1, 3);
  rows[0] = first;
}

/// Calls `body(V{}, index)` for a vector of indices at a time, and with a scalar for each one that is left.
template <typename T, typename Body>
[[gnu::always_inline]] inline void for_lanes(int begin, int end, Body body) {
  int index = begin;
  for (; index + kLanes<T> <= end; index += kLanes<T>) body(Vector<T>{}, index);
  for (; index < end; ++index) body(T{}, index);
}

/// Calls `body(start)` for each vector of `count` indices, at least one vector's worth. The last may overlap the one
/// before it.
template <typename T, typename Body>
[[gnu::always_inline]] inline void for_blocks(int count, Body body) {
  for (int start = 0; start < count; start += kLanes<T>) body(std::min(start, count - kLanes<T>));
}

template <typename T>
int block_count(int count) {
  return (count + kLanes<T> - 1) / kLanes<T>;
}

}  // namespace fourlane::fft
