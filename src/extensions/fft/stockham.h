#pragma once

#include <utility>

#include "extensions/fft/butterflies.h"
#include "extensions/fft/tables.h"

namespace fourlane::fft {

/// Whether `n` has a prime factor that no pass takes.
inline bool has_large_factor(int n) {
  for (int factor = 2; factor <= kLargestRadix && n > 1; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

/// Forward transforms of one length, a separate one in each lane. There is a pass for each factor of the length, from
/// one buffer to the other, which leaves the results in order. No lane meets another, so nothing is shuffled.
template <typename T>
class Stockham {
 public:
  using Z = Bundle<T>;

  /// `length` has no prime factor above kLargestRadix.
  [[gnu::noinline]] void plan(Memory& memory, int length) {
    for (int groups = 1; groups < length;) {
      const int radix = next_radix(length / groups);
      const int span = length / groups / radix;
      passes_[pass_count_++] = {radix, groups, span, memory.tables.take<Complex<T>>(radix + (span - 1) * (radix - 1))};
      groups *= radix;
    }
  }

  [[gnu::noinline]] void fill() const {
    for (int index = 0; index < pass_count_; ++index) {
      const Pass& pass = passes_[index];
      Complex<T>* next = pass.factors;
      const auto append = [&](Complex<double> root) { *next++ = {static_cast<T>(root.re), static_cast<T>(root.im)}; };
      for (int k = 0; k < pass.radix; ++k) append(root_of_unity(k, pass.radix));
      for (int place = 1; place < pass.span; ++place) {
        for (int k = 1; k < pass.radix; ++k) append(root_of_unity(k * place, pass.radix * pass.span));
      }
    }
  }

  /// Overwrites both buffers, and returns the one that holds the results.
  [[gnu::noinline]] const Z* run(Z* data, Z* spare) const {
    for (int index = 0; index < pass_count_; ++index) {
      const Pass& pass = passes_[index];
      const auto kernel = pass.radix == 8   ? run_pass<8>
                          : pass.radix == 4 ? run_pass<4>
                          : pass.radix == 5 ? run_pass<5>
                          : pass.radix == 3 ? run_pass<3>
                          : pass.radix == 2 ? run_pass<2>
                                            : run_pass<kAnyOddRadix>;
      kernel(pass, data, spare);
      std::swap(data, spare);
    }
    return data;
  }

 private:
  static constexpr int kAnyOddRadix = 0;

  /// Splits each of `groups` transforms into `radix` of length `span`.
  struct Pass {
    int radix;
    int groups;
    int span;
    /// The radix's own roots of unity, and then the twiddles in the order of their use.
    Complex<T>* factors;
  };

  static int next_radix(int length) {
    // Two passes of 4 are quicker than one of 8 and one of 2.
    if (length % 8 == 0 && length % 32 != 16) return 8;
    if (length % 4 == 0) return 4;
    int radix = 2;
    while (length % radix != 0) ++radix;
    return radix;
  }

  template <int kRadix>
  [[gnu::noinline, gnu::flatten]] static void run_pass(Pass pass, const Z* source, Z* target) {
    const int radix = kRadix == kAnyOddRadix ? pass.radix : kRadix;
    const int target_step = pass.groups * pass.span;
    const auto transform = [&](auto out) {
      const auto in = [&](int j) { return source[j * pass.span]; };
      if constexpr (kRadix == kAnyOddRadix) {
        odd_butterfly(radix, pass.factors, in, out);
      } else {
        butterfly<kRadix, T>(in, out);
      }
      ++source;
      ++target;
    };
    for (const Z* const end = target + target_step; target != end; source += (radix - 1) * pass.span) {
      const Z* const group_end = target + pass.span;
      // The twiddles of a group's first place are all 1.
      transform([&](int k, Z value) __attribute__((always_inline)) { target[k * target_step] = value; });
      for (const Complex<T>* twiddles = pass.factors + radix; target != group_end; twiddles += radix - 1) {
        transform([&](int k, Z value) __attribute__((always_inline)) {
          if (k > 0) value = value * Z{splat<Vector<T>>(twiddles[k - 1].re), splat<Vector<T>>(twiddles[k - 1].im)};
          target[k * target_step] = value;
        });
      }
    }
  }

  /// Enough for 2^31, since all radices but one are at least 3.
  Pass passes_[20];
  int pass_count_ = 0;
};

}  // namespace fourlane::fft
