#include "autograd/step.h"

#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {
namespace {

Tensor restore(const SavedValue& saved) {
  if (!saved.storage) return {};
  if (saved.storage->write_count() != saved.write_count) {
    fail(ErrorKind::kGrad, "a {} tensor of shape {} was written to after the graph saved it", saved.dtype,
         saved.layout.shape);
  }
  return {saved.storage, saved.layout, saved.dtype};
}

/// Undoes a broadcast from `shape`.
Tensor sum_to(const Tensor& gradient, const Shape& shape) {
  if (gradient.shape() == shape) return gradient;
  const int added = gradient.rank() - shape.size();
  Dims axes;
  for (int axis = 0; axis < gradient.rank(); ++axis) {
    if (gradient.dim(axis) != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return ops::reshape(axes.empty() ? gradient : ops::sum(gradient, axes), shape);
}

}  // namespace

void make_exclusive(Tensor& tensor) {
  if (tensor.storage()->is_shared() || !tensor.is_contiguous()) tensor = ops::clone(tensor);
}

Tensor Step::input(int index) const { return restore(node_.inputs[index].value); }

Tensor Step::output() const { return restore(node_.output); }

bool Step::needs(int index) const { return node_.inputs[index].node && visit_of(index).is_needed(); }

void Step::give(int index, const Tensor& gradient) const {
  if (!needs(index)) return;
  Visit& visit = visit_of(index);
  const Tensor part = ops::to(sum_to(gradient, input_shape(index)), traits(visit.node->output.dtype).compute);
  visit.gradient = visit.gradient.defined() ? visit.gradient + part : part;
}

const Tensor& Step::total_of(int index) const {
  Tensor& total = visit_of(index).gradient;
  if (!total.defined()) total = ops::zeros(input_shape(index), grad.dtype());
  make_exclusive(total);
  return total;
}

}  // namespace fourlane::autograd
