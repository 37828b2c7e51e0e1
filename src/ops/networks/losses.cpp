#include "ops/networks/losses.h"

#include <algorithm>

#include "ops/elementwise/elementwise.h"
#include "ops/indexing/indexing.h"
#include "ops/indexing/selection.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/softmax.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

Tensor reduced(const Tensor& losses, Reduction reduction, DType dtype) {
  if (reduction == Reduction::kNone) return to(losses, dtype);
  return to((reduction == Reduction::kMean ? mean : sum)(losses, {}, false, {}), dtype);
}

int class_axis(const Tensor& input) {
  require_rank(input, "input", 1);
  return input.rank() == 1 ? 0 : 1;
}

// The weights of the classes, if there are any, shaped to broadcast against `scores`.
Tensor class_weights(const Tensor& scores, const Tensor& weight) {
  if (!weight.defined()) return weight;
  const int axis = class_axis(scores);
  require_shape(weight, {scores.dim(axis)}, "weight");
  require_float(weight, "weight");
  return reshape(to(weight, scores.dtype()), weight.shape().then(Shape::filled(scores.rank() - 1 - axis, 1)));
}

Tensor weighted(const Tensor& scores, const Tensor& weights) { return weights.defined() ? scores * weights : scores; }

// The loss for class indices, from log-probabilities.
Tensor class_loss(const Tensor& scores, const Tensor& target, const Tensor& weight, int ignore_index, double smoothing,
                  Reduction reduction, DType dtype) {
  const int axis = class_axis(scores);
  const Tensor weights = class_weights(scores, weight);
  Tensor classes = as_indices(target, "target");
  const Shape shape = AxisSet::of({axis}, scores.rank()).reduce(scores.shape(), false);
  require_shape(classes, shape, "target");

  // The masks are built only if they are needed, which keeps the usual training step to a few small ops.
  const int64_t* const first = classes.data<int64_t>();
  const bool ignores_some = std::count(first, first + classes.size(), ignore_index) > 0;
  const Tensor ignored = ignores_some ? apply(Elementwise::kEq, classes, ignore_index) : Tensor();
  const auto zero_where_ignored = [&](const Tensor& values) {
    return ignores_some ? where(ignored, Tensor::number(0), values) : values;
  };
  classes = checked_positions(zero_where_ignored(classes), scores.dim(axis), "target");

  Tensor picked = reshape(gather(scores, axis, unsqueeze(classes, axis)), shape);
  const Tensor shares = weights.defined() ? take(flatten(weights), {classes}) : Tensor();
  picked = weighted(picked, shares);
  if (smoothing > 0) picked = picked * (1 - smoothing) + mean(weighted(scores, weights), {axis}) * smoothing;
  const Tensor losses = zero_where_ignored(0 - picked);
  if (reduction != Reduction::kMean || (!ignores_some && !weight.defined())) return reduced(losses, reduction, dtype);
  return to(sum(losses, {}) / sum(zero_where_ignored(shares.defined() ? shares : full(shape, 1, scores.dtype())), {}),
            dtype);
}

}  // namespace

Tensor nll_loss(const Tensor& input, const Tensor& target, const Tensor& weight, int ignore_index,
                Reduction reduction) {
  return class_loss(computable(input), target, weight, ignore_index, 0, reduction, input.dtype());
}

Tensor cross_entropy(const Tensor& input, const Tensor& target, const Tensor& weight, int ignore_index,
                     Reduction reduction, double label_smoothing) {
  require_between(label_smoothing, "labelSmoothing", 0, 1);
  const int axis = class_axis(input);
  const Tensor scores = log_softmax(computable(input), axis);
  if (!is_float(target.dtype()) || target.shape() != input.shape()) {
    return class_loss(scores, target, weight, ignore_index, label_smoothing, reduction, input.dtype());
  }
  if (ignore_index >= 0) fail(ErrorKind::kArgument, "ignoreIndex is only for a target of class indices");
  Tensor shares = computable(target);
  if (label_smoothing > 0) shares = shares * (1 - label_smoothing) + label_smoothing / input.dim(axis);
  return reduced(0 - sum(weighted(scores, class_weights(scores, weight)) * shares, {axis}), reduction,
                 common_float(input, target));
}

Tensor mse_loss(const Tensor& input, const Tensor& target, Reduction reduction) {
  const DType dtype = common_float(input, target);
  const DType compute = traits(dtype).compute;
  return reduced(apply(Elementwise::kSquare, to(input, compute) - to(target, compute)), reduction, dtype);
}

Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target, const Tensor& weight,
                                        const Tensor& pos_weight, Reduction reduction) {
  const Tensor x = computable(input);
  const Tensor y = computable(target, "target");
  require_shape(target, input.shape(), "target");
  // -log(sigmoid(x)), which overflows at neither end.
  Tensor surprise = apply(Elementwise::kLogaddexp, -x, 0);
  if (pos_weight.defined()) surprise = surprise * ((expand(to(pos_weight, x.dtype()), x.shape()) - 1) * y + 1);
  Tensor losses = (1 - y) * x + surprise;
  if (weight.defined()) losses = losses * expand(weight, x.shape());
  return reduced(losses, reduction, common_float(input, target));
}

}  // namespace fourlane::ops
