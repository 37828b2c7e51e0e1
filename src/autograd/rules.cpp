#include "autograd/rules.h"

#include <algorithm>
#include <cstdlib>

#include "autograd/formula.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/selection.h"
#include "ops/networks/rope.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/scan.h"
#include "ops/spatial/resample.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"

// Each formula here is called with its variables in the order g, a, b, c.
namespace fourlane::autograd {
namespace {

using enum Elementwise;
using namespace variables;

constexpr bool kKeepDim = true;

Dims inverse_of(const Dims& order) {
  Dims inverse = order;
  for (int axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
  return inverse;
}

Tensor reversed(const Tensor& input, int axis) {
  return ops::slice(input, axis, input.dim(axis) - 1, input.dim(axis), -1);
}

Tensor sums_to_end(const Tensor& input, int axis) { return reversed(ops::cumsum(reversed(input, axis), axis), axis); }

/// Moves the values of `axis` `count` places up, or down if that is negative, and fills the gap.
Tensor shifted(const Tensor& input, int axis, int count, double fill) {
  Shape gap = input.shape();
  gap[axis] = std::abs(count);
  const Tensor filler = ops::expand(ops::full({}, fill, input.dtype()), gap);
  const Tensor kept = ops::narrow(input, axis, std::max(-count, 0), input.dim(axis) - gap[axis]);
  return count > 0 ? ops::cat({filler, kept}, axis) : ops::cat({kept, filler}, axis);
}

/// The product of the factors before each.
Tensor products_before(const Tensor& input, int axis) { return ops::cumprod(shifted(input, axis, 1, 1), axis); }

// The next two divide by nothing and choose nothing, so all their derivatives hold at zeros too.

Tensor products_of_others(const Tensor& input, const Dims& dims) {
  const Dims kept = AxisSet::of(dims, input.rank()).reduce(Dims::iota(input.rank()), false);
  Dims order = kept;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (std::ranges::find(kept, axis) == kept.end()) order.push_back(axis);
  }
  const Tensor moved = ops::permute(input, order);
  const Tensor rows = ops::reshape(moved, {element_count(moved.shape().slice(0, kept.size())), -1});
  const Tensor others = products_before(rows, 1) * reversed(products_before(reversed(rows, 1), 1), 1);
  return ops::permute(ops::reshape(others, moved.shape()), inverse_of(order));
}

/// Solves s[i] = grad[i] + input[i + 1] * s[i + 1], doubling its reach in each round.
Tensor weighted_sums_to_end(const Tensor& grad, const Tensor& input, int axis) {
  Tensor sums = grad;
  Tensor weights = shifted(input, axis, -1, 0);
  for (int reach = 1; reach < input.dim(axis); reach *= 2) {
    sums = sums + weights * shifted(sums, axis, -reach, 0);
    weights = weights * shifted(weights, axis, -reach, 0);
  }
  return sums;
}

}  // namespace

// Views and copies

/// `give` undoes a cast or a broadcast by itself.
void pass_back(const saved::Identity& /*op*/, const Step& step) { step.give(0, step.grad); }

void pass_back(const saved::Reshape& /*op*/, const Step& step) {
  step.give(0, ops::reshape(step.grad, step.input_shape(0)));
}

void pass_back(const saved::Permute& op, const Step& step) {
  step.give(0, ops::permute(step.grad, inverse_of(op.order)));
}

void pass_back(const saved::Slice& /*op*/, const Step& step) { step.give_through_view(); }

void pass_back(const saved::Diagonal& /*op*/, const Step& step) { step.give_through_view(); }

void pass_back(const saved::Region& /*op*/, const Step& step) { step.give_through_view(); }

void pass_back(const saved::AddToRegion& op, const Step& step) {
  const Tensor grad = ops::contiguous(step.grad);
  step.give(0, grad);
  step.give(1, record(saved::Region{op.layout}, region_of(grad, op.layout), {grad}));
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
  Tensor& total = step.recorded_total_of(0);
  total = ops::put_add_into(total, ops::Selection::of(op.picked), step.grad);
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
  if (grad_enabled() && input.size() > 0) {
    step.give(0, step.grad * products_of_others(input, dims));
    return;
  }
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
  if (grad_enabled()) {
    const Tensor factors = ops::computable(input);
    step.give(0, products_before(factors, axis) * weighted_sums_to_end(step.grad, factors, axis));
    return;
  }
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
