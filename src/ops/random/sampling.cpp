#include "ops/random/sampling.h"

#include <algorithm>
#include <cmath>

#include "core/graph.h"
#include "kernels/sampling.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/indexing.h"
#include "ops/indexing/ordering.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/softmax.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// A lower temperature would overflow float32, and leaves only the greatest logit anyway.
constexpr double kLeastTemperature = 1e-30;
// A nucleus is most often small, so this many are ranked first, and that many times more whenever they fall short.
constexpr int kNucleusStep = 64;

// Running totals of each row, in float64. Throws unless a row has `needed` weights above 0, and none below.
Tensor running_totals(const Tensor& weights, int needed) {
  Tensor totals = writable_copy(weights, DType::kFloat64);
  const int size = weights.dim(-1);
  double* values = totals.data<double>();
  for (int row = 0; row < totals.size() / size; ++row, values += size) {
    const auto [valid, positive] = kernels::total_weights(values, size);
    if (valid < size) {
      fail(ErrorKind::kArgument, "probability {} at {} is negative, or it or the sum is not finite", values[valid],
           place_of(row * size + valid, weights.shape()));
    }

    if (positive < needed) {
      fail(ErrorKind::kArgument, "row {} has {} probabilities above 0, but needs {}", row, positive, needed);
    }
  }
  return totals;
}

// `count` indices for each row, from among its first weights that together reach `enough`.
Tensor draw(const Tensor& weights, int count, double enough, Random& random) {
  const Tensor totals = running_totals(weights, 1);
  const int size = weights.dim(-1);
  Shape shape = weights.shape();
  shape.back() = count;
  Tensor indices = Tensor::empty(shape, DType::kInt64);
  for (int row = 0; row < totals.size() / size; ++row) {
    kernels::draw_indices(indices.data<int64_t>() + row * count, count, totals.data<double>() + row * size, size,
                          enough, random);
  }

  return indices;
}

// The greatest probabilities, sorted: enough of them to reach `top_p` in every row.
Ranked nucleus(const Tensor& probabilities, double top_p) {
  const int size = probabilities.dim(-1);
  for (int64_t count = kNucleusStep;; count *= kNucleusStep) {
    Ranked top = topk(probabilities, static_cast<int>(std::min<int64_t>(count, size)), -1, true);
    if (count >= size || item(amin(sum(top.values, {-1}, false, DType::kFloat64), {})) >= top_p) return top;
  }
}

// One index for each row, with the last axis kept.
Tensor sample_rows(const Tensor& logits, double temperature, double top_p, Random& random) {
  const Tensor probabilities =
      softmax(temperature == 1 ? logits : (logits - amax(logits, {-1}, true)) / temperature, -1);
  if (top_p == 1) return draw(probabilities, 1, INFINITY, random);
  const Ranked top = nucleus(probabilities, top_p);
  return gather(top.indices, -1, draw(top.values, 1, top_p, random));
}

}  // namespace

Tensor multinomial(const Tensor& weights, int count, bool replacement, Random& random) {
  require_float(weights, "weights");
  require_rank(weights, "weights", 1, 2);
  if (weights.dim(-1) == 0) fail(ErrorKind::kShape, "weights of shape {} leave nothing to draw", weights.shape());
  require_between(count, "the number of samples", 1, replacement ? INT32_MAX : weights.dim(-1));
  if (replacement || count == 1) return draw(weights, count, INFINITY, random);
  running_totals(weights, count);
  const Tensor keys = writable_copy(weights, DType::kFloat64);
  kernels::race_weights(keys.data<double>(), keys.size(), random);

  return topk(keys, count, -1, true).indices;
}

Tensor sample(const Tensor& logits, double temperature, int top_k, double top_p, Random& random) {
  const NoGrad no_grad;
  const Tensor x = computable(logits, "logits");
  require_rank(x, "logits", 1);
  require_between(temperature, "temperature", 0, 1 / kLeastTemperature);
  require_between(top_k, "topK", 0, INT32_MAX);
  require_between(top_p, "topP", 0, 1);
  if (temperature < kLeastTemperature || x.size() == 0) return arg_extreme(x, -1, false, true);
  if (top_k == 0 || top_k >= x.dim(-1)) return squeeze(sample_rows(x, temperature, top_p, random), {-1});
  const Ranked top = topk(x, top_k, -1, true);
  return squeeze(gather(top.indices, -1, sample_rows(top.values, temperature, top_p, random)), {-1});
}

}  // namespace fourlane::ops
