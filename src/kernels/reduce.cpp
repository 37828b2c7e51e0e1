#include "kernels/reduce.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/convert.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/table.h"
#include "kernels/short_rows.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;

// A float32 total takes at most this many additions before it moves into a double; longer runs lose the sixth digit.
constexpr int kFloatRun = 32;
// Rows longer than this are folded in parts of this length, which threads can share.
constexpr int kSegment = 1 << 16;
// Columns are folded in strips whose totals stay in the L1 cache.
constexpr int kStrip = 1024;

template <typename Combine>
constexpr float kIdentity = 0;
template <>
constexpr float kIdentity<functors::Mul> = 1;
template <>
constexpr float kIdentity<functors::Maximum> = -simd::kInfinity;
template <>
constexpr float kIdentity<functors::Minimum> = simd::kInfinity;

template <typename Combine>
[[gnu::noinline]] double fold_row(const float* row, int length) {
  // Eight chains hide the latency of an addition.
  constexpr int kChains = 8;
  const Combine combine;
  const F32x4 identity = simd::splat(kIdentity<Combine>);
  double total = kIdentity<Combine>;
  while (length > 0) {
    int left = std::min(length, kFloatRun * kChains * kLanes);
    length -= left;
    F32x4 folded = identity;
    if (left >= kChains * kLanes) {
      std::array<F32x4, kChains> chains;
      chains.fill(identity);
      for (; left >= kChains * kLanes; left -= kChains * kLanes, row += kChains * kLanes) {
        simd::unrolled<kChains>([&](int i) { chains[i] = combine(chains[i], simd::load(row + i * kLanes)); });
      }
      simd::unrolled<4>([&](int i) { chains[i] = combine(chains[i], chains[i + 4]); });
      folded = combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
    }
    for (; left >= kLanes; left -= kLanes, row += kLanes) folded = combine(folded, simd::load(row));
    if (left > 0) folded = combine(folded, simd::first_lanes(simd::load(row), left, identity));
    total = combine(total, double{simd::fold_lanes(folded, combine)});
  }
  return total;
}

/// Folds each of the rows from `begin` to `end`.
template <typename Combine>
void fold_rows(float* out, const float* in, int begin, int end, int length) {
  if (length > kShortRowLength) {
    for (ptrdiff_t row = begin; row < end; ++row)
      out[row] = static_cast<float>(fold_row<Combine>(in + row * length, length));
    return;
  }
  const F32x4 identity = simd::splat(kIdentity<Combine>);
  const auto element = [&](int, ptrdiff_t at) { return simd::load(in + at); };
  for (int row = begin; row < end; row += kLanes) {
    simd::store_first(out + row, FourRows(row, end, length).fold(identity, Combine{}, element), end - row);
  }
}

/// Folds `rows` rows of `width` <= kStrip columns.
template <typename Combine>
void fold_columns(float* out, const float* in, int rows, int width, ptrdiff_t stride) {
  // Rows are taken four at a time, so that a total is loaded and stored once for four inputs.
  constexpr int kRowsAtOnce = 4;
  const Combine combine;
  std::array<double, kStrip> totals;
  std::array<F32x4, kStrip / kLanes> running;
  const int vectors = divide_up(width, kLanes);
  std::fill_n(totals.begin(), width, kIdentity<Combine>);
  while (rows > 0) {
    int left = std::min(rows, kFloatRun * kRowsAtOnce);
    rows -= left;
    std::fill_n(running.begin(), vectors, simd::splat(kIdentity<Combine>));
    for (; left >= kRowsAtOnce; left -= kRowsAtOnce, in += kRowsAtOnce * stride) {
      for (int i = 0; i < vectors; ++i) {
        const auto at = [&](int row) { return simd::load(in + row * stride + i * kLanes); };
        running[i] = combine(running[i], combine(combine(at(0), at(1)), combine(at(2), at(3))));
      }
    }
    for (; left > 0; --left, in += stride) {
      for (int i = 0; i < vectors; ++i) running[i] = combine(running[i], simd::load(in + i * kLanes));
    }
    const auto* lanes = reinterpret_cast<const float*>(running.data());
    for (int i = 0; i < width; ++i) totals[i] = combine(totals[i], double{simd::load<float>(lanes + i)});
  }
  for (int i = 0; i < width; ++i) out[i] = static_cast<float>(totals[i]);
}

struct Folds {
  void (*rows)(float*, const float*, int, int, int);
  void (*columns)(float*, const float*, int, int, ptrdiff_t);
  Elementwise scalar;  ///< The op whose tile kernels fold the other dtypes.
};

template <typename Combine>
constexpr Folds folds_of(Elementwise scalar) {
  return {fold_rows<Combine>, fold_columns<Combine>, scalar};
}

/// In the order of Reduction.
constexpr std::array kFolds{folds_of<functors::Add>(Elementwise::kAdd), folds_of<functors::Mul>(Elementwise::kMul),
                            folds_of<functors::Maximum>(Elementwise::kMaximum),
                            folds_of<functors::Minimum>(Elementwise::kMinimum)};

/// Folds `rows` rows of `width` <= kStrip columns of any dtype, as float64 or int64.
void fold_scalars(TileKernel combine, void* out, const void* in, DType dtype, int rows, int width, ptrdiff_t stride) {
  const DType wide = accumulator_of(dtype);
  const Converter widen = converter(wide, dtype);
  std::array<int64_t, kStrip> totals;
  std::array<int64_t, kStrip> tile;
  // Narrow rows that lie end to end are taken many at a time, and those totals are folded in halves at the end.
  int group = width == stride ? std::min(rows, kStrip / width) : 1;
  widen(totals.data(), 1, in, 1, group * width);
  for (int row = group; row < rows; row += std::min(group, rows - row)) {
    const int count = std::min(group, rows - row) * width;
    const void* values = advance(in, dtype, row * stride);
    if (dtype != wide) widen(tile.data(), 1, std::exchange(values, tile.data()), 1, count);
    combine(totals.data(), totals.data(), values, nullptr, count);
  }
  for (; group > 1; group -= group / 2) {
    combine(totals.data(), totals.data(), totals.data() + (group - group / 2) * width, nullptr, group / 2 * width);
  }
  converter(wide, wide)(out, 1, totals.data(), 1, width);
}

/// Folds each `segment` rows of the middle axis, into `out` [outer, segments, inner].
void reduce_segments(const Folds& folds, void* out, const void* in, DType dtype, const Extent& extent, int segment) {
  const auto [outer, length, inner] = extent;
  const DType wide = accumulator_of(dtype);
  const ElementwiseRow& scalar = row_of(folds.scalar);
  const int segments = divide_up(length, segment);
  const int strips = divide_up(inner, kStrip);
  const int64_t cost = int64_t{segment} * std::min(inner, kStrip) / 4 + 16;
  parallel_for(outer * segments * strips, cost, [&, length = length, inner = inner](int begin, int end, int) {
    if (dtype == DType::kFloat32 && inner == 1 && segments == 1) {
      folds.rows(static_cast<float*>(out), static_cast<const float*>(in), begin, end, length);
      return;
    }
    for (int task = begin; task < end; ++task) {
      const int part = task / strips;
      const int column = task % strips * kStrip;
      const int row = part % segments * segment;
      const int rows = std::min(segment, length - row);
      const int width = std::min(kStrip, inner - column);
      const void* source = advance(in, dtype, (ptrdiff_t{part / segments} * length + row) * inner + column);
      void* target = advance(out, wide, ptrdiff_t{part} * inner + column);
      if (dtype != DType::kFloat32) {
        fold_scalars(is_float(dtype) ? scalar.float64 : scalar.int64, target, source, dtype, rows, width, inner);
      } else if (inner == 1) {
        folds.rows(static_cast<float*>(target), static_cast<const float*>(source), 0, 1, rows);
      } else {
        folds.columns(static_cast<float*>(target), static_cast<const float*>(source), rows, width, inner);
      }
    }
  });
}

}  // namespace

void reduce(Reduction reduction, void* out, const void* in, DType dtype, const Extent& extent) {
  const Folds& folds = kFolds[static_cast<size_t>(reduction)];
  const int segment = std::max(kSegment / extent.inner, kFloatRun * 4);
  if (extent.length <= segment) {
    reduce_segments(folds, out, in, dtype, extent, extent.length);
    return;
  }
  const Extent parts{extent.outer, divide_up(extent.length, segment), extent.inner};
  const DType wide = accumulator_of(dtype);
  const Allocation partial(byte_count(wide, int64_t{parts.outer} * parts.length * parts.inner));
  reduce_segments(folds, partial.data(), in, dtype, extent, segment);
  reduce(reduction, out, partial.data(), wide, parts);
}

int last_picked(const float* row, int length, bool is_max) {
  int chosen = 0;
  for (int i = 1; i < length; ++i) chosen = (row[chosen] < row[i]) == is_max ? i : chosen;
  return chosen;
}

double sum_row(const float* row, int length) { return fold_row<functors::Add>(row, length); }

}  // namespace fourlane::kernels
