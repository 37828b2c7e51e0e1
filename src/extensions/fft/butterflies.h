#pragma once

#include <numbers>
#include <utility>

#include "extensions/fft/complex.h"

/// Forward transforms of a few points. Each reads `in(j)` once, and hands its results to `out(k, value)` as soon as it
/// has them, which frees their registers.
namespace fourlane::fft {

/// A weak constant is loaded once before a loop; see `simd::constant`.
template <typename T, double kValue>
[[gnu::weak]] extern const Vector<T> kConstant = static_cast<T>(kValue) - Vector<T>{};

template <int kRadix, typename T, typename In, typename Out>
[[gnu::always_inline]] inline void butterfly(In in, Out out) {
  using Z = Bundle<T>;
  const auto sum_and_difference = [&](int first, int second) {
    const Z a = in(first);
    const Z b = in(second);
    return std::pair{a + b, a - b};
  };

  if constexpr (kRadix == 2) {
    const auto [sum, difference] = sum_and_difference(0, 1);
    out(0, sum);
    out(1, difference);
  } else if constexpr (kRadix == 3) {
    const auto [sum, difference] = sum_and_difference(1, 2);
    const Z first = in(0);
    out(0, first + sum);
    const Z even = first - sum * kConstant<T, 0.5>;
    const Z odd = difference * kConstant<T, std::numbers::sqrt3 / 2>;
    out(1, even.minus_i(odd));
    out(2, even.plus_i(odd));
  } else if constexpr (kRadix == 4) {
    const auto [sum02, difference02] = sum_and_difference(0, 2);
    const auto [sum13, difference13] = sum_and_difference(1, 3);
    out(0, sum02 + sum13);
    out(2, sum02 - sum13);
    out(1, difference02.minus_i(difference13));
    out(3, difference02.plus_i(difference13));
  } else if constexpr (kRadix == 5) {
    constexpr double kSinFifth = 0.95105651629515357212;
    constexpr double kSinTwoFifths = 0.58778525229247312917;
    // The cosines of one and of two fifths of a turn lie this far to either side of -1/4.
    constexpr double kCosineSpread = 0.55901699437494742410;
    const auto [sum14, difference14] = sum_and_difference(1, 4);
    const auto [sum23, difference23] = sum_and_difference(2, 3);
    const Z sum = sum14 + sum23;
    const Z spread = (sum14 - sum23) * kConstant<T, kCosineSpread>;
    const Z first = in(0);
    out(0, first + sum);
    const Z middle = first - sum * kConstant<T, 0.25>;
    const Z even1 = middle + spread;
    const Z even2 = middle - spread;
    const Z odd1 = difference14 * kConstant<T, kSinFifth> + difference23 * kConstant<T, kSinTwoFifths>;
    const Z odd2 = difference14 * kConstant<T, kSinTwoFifths> - difference23 * kConstant<T, kSinFifth>;
    out(1, even1.minus_i(odd1));
    out(4, even1.plus_i(odd1));
    out(2, even2.minus_i(odd2));
    out(3, even2.plus_i(odd2));
  } else {
    static_assert(kRadix == 8);
    Z odd[4];
    butterfly<4, T>([&](int j) { return in(2 * j + 1); }, [&](int k, Z value) { odd[k] = value; });
    // Points 1 and 3 both turn by an eighth here. Points 2 and 3 get their quarter turn below.
    odd[1] = odd[1].minus_i(odd[1]) * kConstant<T, std::numbers::sqrt2 / 2>;
    odd[3] = odd[3].minus_i(odd[3]) * kConstant<T, std::numbers::sqrt2 / 2>;
    butterfly<4, T>([&](int j) { return in(2 * j); },
                    [&](int k, Z even) __attribute__((always_inline)) {
                      out(k, k < 2 ? even + odd[k] : even.minus_i(odd[k]));
                      out(k + 4, k < 2 ? even - odd[k] : even.plus_i(odd[k]));
                    });
  }
}

/// Beyond this a prime factor costs more, point by point, than the convolution of bluestein.h.
inline constexpr int kLargestRadix = 61;

/// The same for any odd `radix`, whose roots of unity are `roots`. Points j and radix - j share their products.
template <typename T, typename In, typename Out>
[[gnu::always_inline]] inline void odd_butterfly(int radix, const Complex<T>* roots, In in, Out out) {
  using Z = Bundle<T>;
  const int half = radix / 2;
  Z sums[kLargestRadix / 2];
  Z differences[kLargestRadix / 2];
  const Z first = in(0);
  Z total = first;
  for (int j = 0; j < half; ++j) {
    const Z a = in(j + 1);
    const Z b = in(radix - 1 - j);
    sums[j] = a + b;
    differences[j] = a - b;
    total = total + sums[j];
  }
  out(0, total);
  for (int k = 1; k <= half; ++k) {
    Z even = first;
    Z odd = {};
    for (int j = 0, power = k; j < half; ++j) {
      even = even + sums[j] * splat<Vector<T>>(roots[power].re);
      odd = odd + differences[j] * splat<Vector<T>>(roots[power].im);
      power += power + k < radix ? k : k - radix;
    }
    out(k, even.plus_i(odd));
    out(radix - k, even.minus_i(odd));
  }
}

}  // namespace fourlane::fft
