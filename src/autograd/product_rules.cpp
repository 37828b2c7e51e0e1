#include <algorithm>
#include <utility>

#include "autograd/formula.h"
#include "autograd/rules.h"
#include "ops/products/opaque_weight.h"
#include "ops/products/products.h"
#include "ops/tensors/views.h"

// Each formula here is called with its variables in the order g, a, b, c.
namespace fourlane::autograd {
namespace {

using namespace variables;

Tensor transposed(const Tensor& matrices) { return ops::transpose(matrices, -2, -1); }

/// `matrices` [batch..., rows, depth] with the batch axes of `summed` moved into the depth, and left as 1.
Tensor fold_into_depth(const Tensor& matrices, const Dims& summed, int rank) {
  Shape shape = Shape::filled(rank - matrices.rank(), 1).then(matrices.shape());
  const Tensor aligned = ops::reshape(matrices, shape);
  Dims order;
  for (int axis = 0; axis < rank - 1; ++axis) {
    if (std::ranges::find(summed, axis) == summed.end()) {
      order.push_back(axis);
    } else {
      shape.back() *= std::exchange(shape[axis], 1);
    }
  }
  return ops::reshape(ops::permute(aligned, order.then(summed).then({rank - 1})), shape);
}

/// Gives `left @ right` to an operand. Where that was broadcast, one deeper product can sum over the batches that met
/// it, in place of a product for each. That may copy both factors, so it is done if they are the smaller.
void give_product(const Step& step, int index, const Tensor& left, const Tensor& right) {
  const Shape& batch = step.grad.shape();
  const int rank = batch.size();
  const Layout& operand = step.input_layout(index);
  const Shape shape = Shape::filled(rank - operand.rank(), 1).then(operand.shape);
  Dims summed;
  double products = element_count(shape);
  for (int axis = 0; axis < rank - 2; ++axis) {
    if (shape[axis] == batch[axis]) continue;
    summed.push_back(axis);
    products *= batch[axis];
  }
  Tensor rows = left;
  Tensor columns = transposed(right);
  if (!summed.empty() && step.grad.size() > 0 && products > static_cast<double>(left.size()) + right.size()) {
    rows = fold_into_depth(rows, summed, rank);
    columns = fold_into_depth(columns, summed, rank);
  }
  // The gradient of a transposed weight is transposed too, so that the weight's own is contiguous.
  step.give(index, operand.strides[operand.rank() - 2] == 1 && operand.strides.back() > 1
                       ? transposed(ops::matmul(columns, transposed(rows)))
                       : ops::matmul(rows, transposed(columns)));
}

}  // namespace

void pass_back(const saved::Matmul& /*op*/, const Step& step) {
  if (step.needs(0)) give_product(step, 0, step.grad, transposed(step.input(1)));
  if (step.needs(1)) give_product(step, 1, transposed(step.input(0)), step.grad);
}

void pass_back(const saved::Linear& op, const Step& step) {
  Tensor grad = step.grad;
  if (op.has_relu) {
    const Tensor output = step.output();
    static constexpr Formula kThroughRelu = where(a <= 0, 0, g);
    grad = kThroughRelu({grad, output});
  }
  step.give(2, grad);
  if (step.needs(0)) step.give(0, ops::matmul(grad, step.input(1)));
  if (step.needs(1)) step.give(1, ops::matmul(transposed(grad), step.input(0)));
  step.give(3, grad);
}

void pass_back(const saved::OpaqueLinear& op, const Step& step) { step.give(0, op.weight->input_gradient(step.grad)); }

}  // namespace fourlane::autograd
