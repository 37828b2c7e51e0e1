#include "autograd/rules.h"

#include <array>

#include "autograd/formula.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/selection.h"
#include "ops/networks/rope.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/scan.h"
#include "ops/spatial/resample.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

// Each formula here is called with its variables in the order g, a, b, c.
namespace fourlane::autograd {
namespace {

using enum Elementwise;
using namespace variables;

constexpr bool kKeepDim = true;

Tensor reversed(const Tensor& input, int axis) {
  return ops::slice(input, axis, input.dim(axis) - 1, input.dim(axis), -1);
}

Tensor sums_to_end(const Tensor& input, int axis) { return reversed(ops::cumsum(reversed(input, axis), axis), axis); }

/// In place, so that n slices of a tensor cost no more than the tensor.
void add_into(const Tensor& part, const Tensor& gradient) { ops::copy_into(part, part + gradient); }

}  // namespace

// Views and copies

/// `give` undoes a cast or a broadcast by itself.
void pass_back(const saved::Identity& /*op*/, const Step& step) { step.give(0, step.grad); }

void pass_back(const saved::Reshape& /*op*/, const Step& step) {
  step.give(0, ops::reshape(step.grad, step.input_shape(0)));
}

void pass_back(const saved::Permute& op, const Step& step) {
  const Dims& order = op.order;
  Dims inverse = order;
  for (int axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
  step.give(0, ops::permute(step.grad, inverse));
}

void pass_back(const saved::Slice& op, const Step& step) {
  add_into(ops::slice(step.total_of(0), op.axis, op.start, step.grad.dim(op.axis), op.step), step.grad);
}

void pass_back(const saved::Diagonal& op, const Step& step) {
  add_into(ops::diagonal(step.total_of(0), op.offset, op.row_axis, op.column_axis), step.grad);
}

void pass_back(const saved::Cat& op, const Step& step) {
  const int axis = op.axis;
  int start = 0;
  for (int part = 0; part < step.input_count(); ++part) {
    const int length = step.input_shape(part)[axis];
    step.give(part, ops::narrow(step.grad, axis, start, length));
    start += length;
  }
}

void pass_back(const saved::Take& op, const Step& step) {
  const Tensor zeros = ops::expand(ops::zeros({}, step.grad.dtype()), step.input_shape(0));
  step.give(0, ops::put_add(zeros, ops::Selection::of(op.picked), step.grad));
}

void pass_back(const saved::Put& op, const Step& step) {
  const ops::Selection selection = ops::Selection::of(op.picked);
  if (step.needs(0)) step.give(0, op.adds ? step.grad : ops::put(step.grad, selection, Tensor::number(0)));
  if (step.needs(1)) step.give(1, ops::take(step.grad, selection));
}

void pass_back(const saved::Resample& op, const Step& step) {
  step.give(0, ops::resample_transposed(step.grad, op.axis, *op.taps));
}

// Reductions and scans

void pass_back(const saved::Sum& /*op*/, const Step& step) {
  step.give(0, ops::expand(step.grad, step.input_shape(0)));
}

/// Each factor gets the product of the others. Zeros are set aside, so that nothing is divided by one.
void pass_back(const saved::Prod& op, const Step& step) {
  const Dims& dims = op.dims;
  const Tensor input = ops::computable(step.input(0));
  const Tensor is_zero = ops::apply(kEq, input, 0);
  const Tensor factors = input + is_zero;
  const Tensor another_is_zero = ops::apply(kGt, ops::sum(is_zero, dims, kKeepDim), is_zero);
  const Tensor product = ops::prod(factors, dims, kKeepDim);
  static constexpr Formula kOthers = where(a, 0, g * (b / c));
  step.give(0, kOthers({step.grad, another_is_zero, product, factors}));
}

/// Ties share the gradient.
void pass_back(const saved::Extreme& op, const Step& step) {
  const Tensor is_extreme = ops::apply(kEq, step.input(0), step.output());
  step.give(0, step.grad / ops::sum(is_extreme, op.dims, kKeepDim) * is_extreme);
}

void pass_back(const saved::Cumsum& op, const Step& step) { step.give(0, sums_to_end(step.grad, op.axis)); }

/// A factor before the first zero divides out of the later products. That zero is replaced by 1 for its own gradient,
/// and the factors after it have none.
void pass_back(const saved::Cumprod& op, const Step& step) {
  const int axis = op.axis;
  const Tensor input = step.input(0);
  const Tensor is_zero = ops::apply(kEq, input, 0);
  const Tensor zeros_so_far = ops::cumsum(is_zero, axis);
  const Tensor is_first_zero = ops::apply(kEq, zeros_so_far * is_zero, 1);
  const Tensor before_zero = sums_to_end(step.grad * step.output(), axis) / input;
  const Tensor at_zero = sums_to_end(step.grad * ops::cumprod(input + is_first_zero, axis), axis);
  static constexpr Formula kByPlace = where(a > 0, where(b, c, 0), g);
  step.give(0, kByPlace({before_zero, zeros_so_far, is_first_zero, at_zero}));
}

// Networks

void pass_back(const saved::Rope& op, const Step& step) {
  const bool interleaved = op.interleaved;
  if (step.needs(0)) step.give(0, ops::rotate_pairs(step.grad, step.input(1), -step.input(2), interleaved));
  if (!step.needs(1) && !step.needs(2)) return;
  const int pairs = step.grad.dim(-1) / 2;
  const auto member = [&](const Tensor& rows, int which) {
    return ops::slice(rows, rows.rank() - 1, interleaved ? which : which * pairs, pairs, interleaved ? 2 : 1);
  };
  const Tensor first = member(step.input(0), 0);
  const Tensor second = member(step.input(0), 1);
  const Tensor first_grad = member(step.grad, 0);
  const Tensor second_grad = member(step.grad, 1);
  step.give(1, first_grad * first + second_grad * second);
  step.give(2, second_grad * first - first_grad * second);
}

}  // namespace fourlane::autograd
