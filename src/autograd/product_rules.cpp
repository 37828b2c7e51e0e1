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

}  // namespace

void pass_back(const saved::Matmul& /*op*/, const Step& step) {
  if (step.needs(0)) step.give(0, ops::matmul(step.grad, transposed(step.input(1))));
  if (!step.needs(1)) return;
  // Where every batch met the same matrix, one long product sums over them.
  const int last_merged = step.input_shape(1).size() == 2 ? -2 : 0;
  step.give(
      1, ops::matmul(transposed(ops::flatten(step.input(0), 0, last_merged)), ops::flatten(step.grad, 0, last_merged)));
}

void pass_back(const saved::Linear& op, const Step& step) {
  Tensor grad = step.grad;
  if (op.has_relu) {
    const Tensor output = step.output();
    static constexpr Formula kThroughRelu = where(a <= 0, 0, g);
    grad = kThroughRelu({grad, output});
  }
  if (step.needs(0)) step.give(0, ops::matmul(grad, step.input(1)));
  if (step.needs(1)) step.give(1, ops::matmul(transposed(grad), step.input(0)));
  step.give(2, grad);
  step.give(3, grad);
}

void pass_back(const saved::OpaqueLinear& op, const Step& step) {
  refuse_create_graph("a sparse or quantized product");
  step.give(0, op.weight->input_gradient(step.grad));
}

}  // namespace fourlane::autograd
