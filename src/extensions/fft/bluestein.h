#pragma once

#include <bit>
#include <cstring>

#include "extensions/fft/mixed_radix.h"

namespace fourlane::fft {

/// The least length from `least` on that is quick to transform, also as half as many complex numbers.
[[gnu::noinline]] inline int quick_length(int least) {
  // Passes of 3 and 5 cost more time and digits than those of 8, so there are at most three. Padding stays under 13%.
  const unsigned unit = std::max(std::bit_floor(static_cast<unsigned>(least)) / 32, 2U);
  int64_t best = std::numeric_limits<int>::max();
  for (int64_t fives = unit; fives < best; fives *= 5) {
    for (int64_t threes = fives; threes < best; threes *= 3) {
      int64_t length = threes;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return static_cast<int>(best);
}

/// A complex transform of `length` points, of which only the first `inputs` may differ from 0, and only the first
/// `outputs` results are wanted.
struct Job {
  int length;
  int inputs;
  int outputs;
  bool inverse;
  bool is_batch;
};

/// Complex transforms of any length. One with a large prime factor becomes a convolution of a quick length, after
/// Bluestein: since 2jk = j^2 + k^2 - (k - j)^2, a chirp is multiplied in, convolved with, and multiplied in again.
template <typename T>
class AnyLength {
 public:
  [[gnu::noinline]] AnyLength(Memory& memory, Job job) : job_(job) {
    if (has_large_factor(job.length)) padded_ = quick_length(job.inputs + job.outputs - 1);
    smooth_.plan(memory, padded_ > 0 ? padded_ : job.length, job.is_batch);
    if (padded_ == 0) return;
    chirp_ = {memory.tables, job.length};
    filter_ = {memory.tables, padded_};
    rows_ = {memory.scratch.take<T>(uint64_t{2} * padded_ * rows_at_once()), 2 * padded_};
  }

  [[gnu::noinline]] void fill() const {
    smooth_.fill();
    if (padded_ == 0) return;
    // The filter is transformed in double precision, so that it adds no error to float32's.
    Memory sizes;
    MixedRadix<double>().plan(sizes, padded_, false);
    sizes.scratch.take<Complex<double>>(padded_);
    Memory memory = {Arena(sizes.tables.allocate()), Arena(sizes.scratch.allocate())};
    MixedRadix<double> precise;
    precise.plan(memory, padded_, false);
    precise.fill();
    auto* filter = memory.scratch.take<Complex<double>>(padded_);
    std::fill_n(filter, padded_, Complex<double>{});
    for (int j = 0; j < job_.length; ++j) {
      const Complex<double> root = root_of_unity(static_cast<int>(int64_t{j} * j % (2 * job_.length)), 2 * job_.length);
      const Complex<double> chirp = job_.inverse ? root.conjugate() : root;
      chirp_.set(j, chirp);
      if (j < job_.outputs) filter[j] = chirp.conjugate();
      if (j > 0 && j < job_.inputs) filter[padded_ - j] = chirp.conjugate();
    }
    precise.run({&filter->re, 0}, {&filter->re, 0}, 1, false, 1.0 / padded_);
    for (int k = 0; k < padded_; ++k) filter_.set(k, filter[k]);
  }

  int rows_at_once() const { return smooth_.rows_at_once(); }

  /// Both have room for whole rows, and `target` may be `source`.
  [[gnu::noinline]] void run(Rows<const T> source, Rows<T> target, int count, T scale) const {
    if (padded_ == 0) {
      smooth_.run(source, target, count, job_.inverse, scale);
      return;
    }
    for (int row = 0; row < count; ++row) {
      multiply(source[row], chirp_, rows_[row], job_.inputs);
      std::memset(rows_[row] + 2 * job_.inputs, 0, (padded_ - job_.inputs) * sizeof(Complex<T>));
    }
    smooth_.run(rows_.read_only(), rows_, count, false, 1);
    for (int row = 0; row < count; ++row) multiply(rows_[row], filter_, rows_[row], padded_);
    smooth_.run(rows_.read_only(), rows_, count, true, scale);
    for (int row = 0; row < count; ++row) multiply(rows_[row], chirp_, target[row], job_.outputs);
  }

 private:
  [[gnu::noinline]] static void multiply(const T* source, Factors<T> factors, T* target, int count) {
    for_lanes<T>(0, count, [&]<typename V>(V, int index) {
      store_pairs(target + 2 * index, load_pairs<V>(source + 2 * index) * factors.template at<V>(index));
    });
  }

  Job job_;
  /// The length of the convolution, or 0 if none is needed.
  int padded_ = 0;
  MixedRadix<T> smooth_;
  Factors<T> chirp_;
  Factors<T> filter_;
  Rows<T> rows_ = {};
};

}  // namespace fourlane::fft
