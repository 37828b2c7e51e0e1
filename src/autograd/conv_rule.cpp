#include "autograd/rules.h"
#include "ops/reductions/reduce.h"
#include "ops/spatial/conv.h"
#include "ops/spatial/conv_adjoints.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {

/// sum(conv2d(images, weight) * outputs) is linear in all three, and each op of this family is its derivative by one.
/// So the gradient for an input is that input's op, with `grad` in the place of what the node made.
void pass_back(const saved::Conv2d& op, const Step& step) {
  using enum saved::Conv2d::Role;
  const auto value = [&](int role) { return role == op.made ? step.grad : step.input(role); };
  if (step.needs(kBias)) step.give(kBias, ops::sum(step.grad, {0, 2, 3}));
  if (step.needs(kWeight)) {
    step.give(kWeight, ops::correlate_outputs(value(kOutputs), value(kImages), step.input_shape(kWeight), op));
  }
  if (step.needs(kImages)) {
    step.give(kImages, ops::spread_outputs(value(kOutputs), value(kWeight), {}, step.input_shape(kImages), op));
  }
  if (step.needs(kOutputs)) {
    // A transposed convolution's outputPadding can make room for more windows than it had.
    const Shape& shape = step.input_shape(kOutputs);
    const Tensor all = ops::conv2d(value(kImages), value(kWeight), {}, op.stride, op.padding, op.dilation, op.groups);
    step.give(kOutputs, ops::narrow(ops::narrow(all, 2, 0, shape[2]), 3, 0, shape[3]));
  }
}

}  // namespace fourlane::autograd
