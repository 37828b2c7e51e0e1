#pragma once

#include "extensions/fft/stockham.h"

namespace fourlane::fft {

/// Up to a vector's lanes of rows, `step` scalars apart.
template <typename T>
struct Rows {
  T* first;
  int step;

  T* operator[](int row) const { return first + row * step; }
  Rows<const T> read_only() const { return {first, step}; }
};

/// Complex transforms of a length with small factors. It finds work for Stockham's lanes in one of two ways:
///
/// - Short rows go side by side.
/// - A long or lonely row is read as a matrix. Its columns are transformed, twiddled and transposed, and then the new
///   columns are transformed. Each of those fits the nearest cache.
///
/// An inverse transform is the forward one with the real and imaginary parts swapped, before and after.
template <typename T>
class MixedRadix {
 public:
  using V = Vector<T>;
  using Z = Bundle<T>;

  [[gnu::noinline]] void plan(Memory& memory, int length, bool is_batch) {
    height_ = length;
    if (length > (is_batch ? kLongestSideBySide : kLongestAlone)) width_ = width_for(length);
    height_ /= width_;
    down_.plan(memory, height_);
    for (Z*& buffer : buffers_) buffer = memory.scratch.take<Z>(std::max(height_, width_));
    if (width_ == 1) return;
    across_.plan(memory, width_);
    twiddles_ = memory.tables.take<Z>(block_count<T>(width_) * height_);
    transposed_ = memory.scratch.take<Z>(block_count<T>(height_) * width_);
  }

  [[gnu::noinline]] void fill() const {
    down_.fill();
    if (width_ == 1) return;
    across_.fill();
    T* next = reinterpret_cast<T*>(twiddles_);
    for_blocks<T>(width_, [&](int column) {
      for (int row = 0; row < height_; ++row, next += kLanes<T>) {
        for (int lane = 0; lane < kLanes<T>; ++lane, ++next) {
          const Complex<double> root = root_of_unity(row * (column + lane), height_ * width_);
          next[0] = static_cast<T>(root.re);
          next[kLanes<T>] = static_cast<T>(root.im);
        }
      }
    });
  }

  /// The most rows that `run` takes.
  int rows_at_once() const { return width_ == 1 ? kLanes<T> : 1; }

  /// `target` may be `source`.
  [[gnu::noinline]] void run(Rows<const T> source, Rows<T> target, int count, bool inverse, T scale) const {
    if (width_ > 1) {
      transform_columns(source[0], inverse);
      transform_transposed(target[0], inverse, splat<V>(scale));
    } else if (height_ > 1) {
      transform_side_by_side(source, target, count, inverse, splat<V>(scale));
    } else {
      for (int row = 0; row < count; ++row) store_pairs(target[row], load_pairs<T>(source[row]) * scale);
    }
  }

 private:
  /// The two buffers then take 32 KiB.
  static constexpr int kLongestSideBySide = 512;
  static constexpr int kLongestAlone = 32;

  /// The side of the squarest matrix that fills whole vectors, or else of the squarest, or 1 if that is too narrow.
  static int width_for(int length) {
    const int unit = length % (kLanes<T> * kLanes<T>) == 0 ? kLanes<T> : 1;
    const int units = length / (unit * unit);
    int side = static_cast<int>(simd::sqrt(static_cast<double>(units)));
    while (units % side != 0) --side;
    return side * unit < kLanes<T> ? 1 : side * unit;
  }

  void transform_side_by_side(Rows<const T> source, Rows<T> target, int count, int swap, V scale) const {
    // Lanes without a row of their own repeat the last.
    const T* sources[kLanes<T>];
    T* targets[kLanes<T>];
    simd::unrolled<kLanes<T>>([&](int lane) {
      sources[lane] = source[std::min(lane, count - 1)];
      targets[lane] = target[std::min(lane, count - 1)];
    });
    V* parts = &buffers_[0]->re;
    for_blocks<T>(2 * height_, [&](int start) {
      V block[kLanes<T>];
      simd::unrolled<kLanes<T>>([&](int lane) { block[lane] = simd::load<V>(sources[lane] + start); });
      transpose(block);
      simd::unrolled<kLanes<T>>([&](int part) { parts[start + (part ^ swap)] = block[part]; });
    });
    const V* results = &down_.run(buffers_[0], buffers_[1])->re;
    for_blocks<T>(2 * height_, [&](int start) {
      V block[kLanes<T>];
      simd::unrolled<kLanes<T>>([&](int part) { block[part] = results[start + (part ^ swap)] * scale; });
      transpose(block);
      simd::unrolled<kLanes<T>>([&](int lane) { simd::store(targets[lane] + start, block[lane]); });
    });
  }

  void transform_columns(const T* source, int swap) const {
    const int height = height_;
    const int width = width_;
    const Z* twiddles = twiddles_;
    for_blocks<T>(width, [&](int column) {
      V* parts = &buffers_[0]->re;
      const T* next = source + 2 * column;
      for (const V* const end = parts + 2 * height; parts != end; parts += 2, next += 2 * width) {
        const Z z = load_pairs<V>(next);
        parts[swap] = z.re;
        parts[1 - swap] = z.im;
      }
      const Z* results = down_.run(buffers_[0], buffers_[1]);
      Z* target = transposed_ + column;
      for_blocks<T>(height, [&](int row) {
        V re[kLanes<T>];
        V im[kLanes<T>];
        simd::unrolled<kLanes<T>>([&](int lane) {
          const Z z = results[row + lane] * twiddles[row + lane];
          re[lane] = z.re;
          im[lane] = z.im;
        });
        transpose(re);
        simd::unrolled<kLanes<T>>([&](int lane) { target[lane].re = re[lane]; });
        transpose(im);
        simd::unrolled<kLanes<T>>([&](int lane) { target[lane].im = im[lane]; });
        target += width;
      });
      twiddles += height;
    });
  }

  void transform_transposed(T* target, int swap, V scale) const {
    const int height = height_;
    const int width = width_;
    Z* block = transposed_;
    for_blocks<T>(height, [&](int column) {
      const V* parts = &across_.run(block, buffers_[0])->re;
      T* next = target + 2 * column;
      for (const V* const end = parts + 2 * width; parts != end; parts += 2, next += 2 * height) {
        store_pairs(next, Z{parts[swap], parts[1 - swap]} * scale);
      }
      block += width;
    });
  }

  int height_ = 1;
  /// 1 where rows go side by side.
  int width_ = 1;
  Stockham<T> down_;
  Stockham<T> across_;
  Z* buffers_[2] = {};
  Z* twiddles_ = nullptr;
  Z* transposed_ = nullptr;
};

}  // namespace fourlane::fft
