#pragma once

#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numbers>

#include "extensions/fft/complex.h"

/// Where a transform keeps its factors and its scratch, and the roots of unity that the factors are made of.
namespace fourlane::fft {

/// Hands out consecutive parts of a block. Without a block it measures how large one must be.
class Arena {
 public:
  explicit Arena(void* block = nullptr) : start_(reinterpret_cast<uintptr_t>(block)) {}

  template <typename Element>
  Element* take(uint64_t count) {
    auto* part = reinterpret_cast<Element*>(start_ + static_cast<uintptr_t>(bytes_));
    bytes_ += (count * sizeof(Element) + kAlignment - 1) / kAlignment * kAlignment;
    return part;
  }

  uint64_t bytes() const { return bytes_; }

  /// A block for all that was taken. A size beyond the address space fails as any other that has no room.
  void* allocate() const { return std::malloc(std::min<uint64_t>(bytes_, std::numeric_limits<uint32_t>::max())); }

 private:
  static constexpr uint64_t kAlignment = 64;
  uintptr_t start_;
  uint64_t bytes_ = 0;
};

/// A plan's constructor only takes its places here, which is quick. Its `fill` writes the tables, which the caller may
/// keep and bring back at another address.
struct Memory {
  Arena tables;
  Arena scratch;
};

/// A table of complex numbers that are read a vector at a time.
template <typename T>
class Factors {
 public:
  Factors() = default;
  Factors(Arena& arena, int count) : re_(arena.take<T>(count)), im_(arena.take<T>(count)) {}

  void set(int index, Complex<double> value) const {
    re_[index] = static_cast<T>(value.re);
    im_[index] = static_cast<T>(value.im);
  }

  template <typename V>
  [[gnu::always_inline]] Complex<V> at(int index) const {
    return {simd::load<V>(re_ + index), simd::load<V>(im_ + index)};
  }

 private:
  T* re_ = nullptr;
  T* im_ = nullptr;
};

/// exp(-2 pi i k / n) for k from 0 to n - 1. The angle is reduced in integers, so quarter turns are exact.
[[gnu::noinline]] inline Complex<double> root_of_unity(int k, int n) {
  const int quarters = static_cast<int>((8.0 * k + n) / (2.0 * n));
  const double angle = (4.0 * k - static_cast<double>(quarters) * n) / n * (std::numbers::pi / 2);
  // Within an eighth of a turn, nine terms of Taylor's series leave less than a rounding.
  simd::F64x2 series = {1, 1};
  simd::unrolled<8>([&](int step) {
    const double power = 2.0 * (8 - step);
    series = 1 - series * (angle * angle * simd::F64x2{1 / (power * (power - 1)), 1 / (power * (power + 1))});
  });
  Complex<double> root = {series[0], -angle * series[1]};
  if ((quarters & 1) != 0) root = {root.im, -root.re};
  return (quarters & 2) != 0 ? root * -1.0 : root;
}

}  // namespace fourlane::fft
