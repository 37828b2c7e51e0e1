#include "kernels/softmax.h"

#include <algorithm>
#include <array>

#include "kernels/short_rows.h"
#include "runtime/pool.h"
#include "simd/exponential.h"
#include "simd/logarithm.h"

namespace fourlane::kernels {

using simd::F32x4;
using simd::kLanes;

namespace {

void softmax_short_rows(float* out, const float* in, const FourRows& rows, bool take_log) {
  const F32x4 tops = rows.fold(
      simd::constant<-simd::kInfinity>(), [](F32x4 a, F32x4 b) { return simd::pick_max(a, b); },
      [&](int, ptrdiff_t at) { return simd::load(in + at); });
  const auto shifted = [&](int row, ptrdiff_t at) { return simd::load(in + at) - tops[row]; };
  // Kept here, because a vector at the end of a row of `out` would reach into another thread's rows.
  std::array<std::array<F32x4, kShortRowLength / kLanes>, kLanes> weights;
  std::array<int, kLanes> counts{};
  const F32x4 totals = rows.sum(
      [&](int row, ptrdiff_t at) { return weights[row][counts[row]++] = simd::exp_bounded(shifted(row, at)); });
  const F32x4 factors = take_log ? simd::log(totals) : simd::constant<1>() / totals;
  rows.write(out, [&](int row, ptrdiff_t at, int column) {
    return take_log ? shifted(row, at) - factors[row] : weights[row][column / kLanes] * factors[row];
  });
}

}  // namespace

float largest_in_row(const float* row, int length) {
  constexpr int kChains = 4;
  const F32x4 lowest = simd::constant<-simd::kInfinity>();
  std::array<F32x4, kChains> tops{lowest, lowest, lowest, lowest};
  for (; length >= kChains * kLanes; length -= kChains * kLanes, row += kChains * kLanes) {
    simd::unrolled<kChains>([&](int i) { tops[i] = simd::pick_max(tops[i], simd::load(row + i * kLanes)); });
  }
  F32x4 top = simd::pick_max(simd::pick_max(tops[0], tops[1]), simd::pick_max(tops[2], tops[3]));
  for (; length > 0; length -= kLanes, row += kLanes) {
    top = simd::pick_max(top, simd::first_lanes(simd::load(row), length, lowest));
  }
  return simd::fold_lanes(top, simd::pick_max<F32x4>);
}

double exponentiate_row(float* out, const float* row, int length, float shift) {
  // The float32 sum moves into a double after this many values, to keep its error small.
  constexpr int kRun = 256;
  // With fused multiply-adds the chain is short enough as it is.
  constexpr int kAtOnce = simd::kRelaxed ? 1 : 4;
  const F32x4 shifts = simd::splat(shift);
  double total = 0;
  while (length > 0) {
    int left = std::min(length, kRun);
    length -= left;
    F32x4 sum{};
    for (; left >= kAtOnce * kLanes; left -= kAtOnce * kLanes, row += kAtOnce * kLanes, out += kAtOnce * kLanes) {
      std::array<F32x4, kAtOnce> weights;
      simd::unrolled<kAtOnce>([&](int i) { weights[i] = simd::load(row + i * kLanes) - shifts; });
      weights = simd::exp_bounded(weights);
      simd::unrolled<kAtOnce>([&](int i) {
        simd::store(out + i * kLanes, weights[i]);
        sum += weights[i];
      });
    }
    for (int at = 0; at < left; at += kLanes) {
      const F32x4 last = simd::first_lanes(simd::exp_bounded(simd::load(row + at) - shifts), left - at);
      simd::store_first(out + at, last, left - at);
      sum += last;
    }
    total += simd::sum_lanes(sum);
  }
  return total;
}

void rescale_row(float* out, const float* row, int length, float scale, float offset) {
  constexpr int kUnrolled = 4;
  const auto rescaled = [&](int at) {
    return simd::multiply_add(simd::load(row + at), simd::splat(scale), simd::splat(offset));
  };
  for (; length >= kUnrolled * kLanes;
       length -= kUnrolled * kLanes, row += kUnrolled * kLanes, out += kUnrolled * kLanes) {
    simd::unrolled<kUnrolled>([&](int i) { simd::store(out + i * kLanes, rescaled(i * kLanes)); });
  }
  for (int at = 0; at < length; at += kLanes) simd::store_first(out + at, rescaled(at), length - at);
}

void softmax(float* out, const float* in, int rows, int length, bool take_log) {
  parallel_for(rows, int64_t{length} * 3 + 64, [&](int begin, int end, int) {
    if (length <= kShortRowLength) {
      for (int row = begin; row < end; row += kLanes) softmax_short_rows(out, in, {row, end, length}, take_log);
      return;
    }
    for (ptrdiff_t row = begin; row < end; ++row) {
      const float* source = in + row * length;
      float* target = out + row * length;
      const float top = largest_in_row(source, length);
      const double total = exponentiate_row(target, source, length, top);
      if (take_log) {
        // In two steps: beside a large maximum, the logarithm would be rounded away.
        rescale_row(target, source, length, 1, -top);
        rescale_row(target, target, length, 1, static_cast<float>(-std::log(total)));
      } else {
        rescale_row(target, target, length, static_cast<float>(1 / total), 0);
      }
    }
  });
}

}  // namespace fourlane::kernels
