#include "kernels/layer_norm_backward.h"

#include <algorithm>
#include <cmath>

#include "kernels/reduce.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;

// The float32 sums move into doubles after this many values, to keep their error small.
constexpr int kRun = 256;

F32x4 splat(double value) { return simd::splat(static_cast<float>(value)); }

void pass_row(const RowNormGradients& gradients, const float* row, int length, const RowNorm& norm) {
  const auto [grads, result, weight_sums] = gradients;
  const float* const weight = norm.weight;
  const auto weighted = [weight](F32x4 grad, int at) {
    return weight != nullptr ? grad * simd::load(weight + at) : grad;
  };
  const double mean = norm.centered ? sum_row(row, length) / length : 0;
  const F32x4 center = splat(mean);
  // Sums of the deviation from `center`, its square, the weighted gradient, and the product of the two.
  double deviations = 0;
  double squares = 0;
  double slopes = 0;
  double products = 0;
  for (int at = 0; at < length;) {
    F32x4 deviation_sum{};
    F32x4 square_sum{};
    F32x4 slope_sum{};
    F32x4 product_sum{};
    for (const int end = at + std::min(kRun, length - at); at < end; at += kLanes) {
      F32x4 deviation = simd::load(row + at) - center;
      F32x4 slope = weighted(simd::load(grads + at), at);
      if (end - at < kLanes) {
        deviation = simd::first_lanes(deviation, end - at);
        slope = simd::first_lanes(slope, end - at);
      }
      deviation_sum += deviation;
      square_sum = simd::multiply_add(deviation, deviation, square_sum);
      slope_sum += slope;
      product_sum = simd::multiply_add(slope, deviation, product_sum);
    }
    deviations += simd::sum_lanes(deviation_sum);
    squares += simd::sum_lanes(square_sum);
    slopes += simd::sum_lanes(slope_sum);
    products += simd::sum_lanes(product_sum);
  }
  const double share = 1.0 / length;
  // What rounding left of the mean.
  const double rest = norm.centered ? deviations * share : 0;
  const double scale = 1 / std::sqrt(std::max(squares * share - rest * rest, 0.0) + norm.eps);
  const F32x4 rests = splat(rest);
  const F32x4 scales = splat(scale);
  const F32x4 mean_slope = splat(norm.centered ? slopes * share : 0);
  const F32x4 along = splat((products - rest * slopes) * share * scale);
  for (int at = 0; at < length; at += kLanes) {
    const F32x4 grad = simd::load(grads + at);
    const F32x4 normalized = (simd::load(row + at) - center - rests) * scales;
    simd::store_first(result + at, (weighted(grad, at) - mean_slope - normalized * along) * scales, length - at);
    if (weight_sums != nullptr) {
      simd::store(weight_sums + at, simd::multiply_add(grad, normalized, simd::load(weight_sums + at)));
    }
  }
}

}  // namespace

void normalize_rows_backward(const RowNormGradients& gradients, const float* in, int rows, int length,
                             const RowNorm& norm) {
  const int together = gradients.weight != nullptr ? kRowsPerWeightSum : 1;
  parallel_for(divide_up(rows, together), (length + int64_t{100}) * together, [&](int begin, int end, int) {
    for (ptrdiff_t row = ptrdiff_t{begin} * together; row < std::min<int64_t>(int64_t{end} * together, rows); ++row) {
      float* const sums =
          gradients.weight != nullptr ? gradients.weight + row / kRowsPerWeightSum * round_up(length, kLanes) : nullptr;
      pass_row({gradients.out + row * length, gradients.in + row * length, sums}, in + row * length, length, norm);
    }
  });
}

}  // namespace fourlane::kernels
