#include <algorithm>

#include "autograd/rules.h"
#include "ops/products/products.h"
#include "ops/spatial/conv_variants.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {
namespace {

/// The windows of this many elements are copied out at a time: enough for an efficient product, and still in cache.
constexpr int64_t kWindowElements = 1 << 18;

Tensor input_gradient(const Step& step, const saved::Conv2d& op) {
  const auto& [stride, padding, dilation, groups] = op;
  const Tensor weight = ops::computable(step.input(1));
  Dims unreached;  // The rows and columns after the last window.
  for (int axis = 0; axis < 2; ++axis) {
    const int window = dilation[axis] * (weight.dim(2 + axis) - 1) + 1;
    unreached.push_back((step.input_shape(0)[2 + axis] + 2 * padding[axis] - window) % stride[axis]);
  }
  return ops::conv_transpose2d(step.grad, weight, {}, stride, padding, unreached, dilation, groups);
}

/// Multiplies the gradient of some images' outputs, [groups, filters, places], by the windows at those places.
Tensor weight_gradient(const Tensor& input, const Tensor& grad, const Shape& kernel, const saved::Conv2d& op) {
  const auto& [stride, padding, dilation, groups] = op;
  const Dims border{padding[1], padding[0]};
  const Tensor padded = ops::pad(input, border, border);
  const int row = padded.stride(2);
  const int column = padded.stride(3);
  const Shape places{grad.dim(0), grad.dim(2), grad.dim(3)};
  const Tensor windows = padded.view({Shape{input.dim(1), kernel[2], kernel[3]}.then(places),
                                      {padded.stride(1), row * dilation[0], column * dilation[1], padded.stride(0),
                                       row * stride[0], column * stride[1]},
                                      padded.layout().offset});
  const int count = element_count(places);
  const Tensor columns = ops::reshape(windows, {groups, element_count(kernel.slice(1, 4)), count});
  const Tensor filters = ops::reshape(ops::transpose(grad, 0, 1), {groups, kernel[0] / groups, count});
  return ops::reshape(ops::matmul(filters, ops::transpose(columns, 1, 2)), kernel);
}

}  // namespace

void pass_back(const saved::Conv2d& op, const Step& step) {
  const Tensor& grad = step.grad;
  if (step.needs(0)) step.give(0, input_gradient(step, op));
  if (step.needs(1)) {
    const Tensor input = step.input(0);
    const Shape& kernel = step.input_shape(1);
    const int64_t per_image = int64_t{input.dim(1)} * kernel[2] * kernel[3] * grad.dim(2) * grad.dim(3);
    const int images = static_cast<int>(kWindowElements / (per_image + 1)) + 1;
    int first = 0;
    do {  // An empty batch gives zeros.
      const int count = std::min(images, input.dim(0) - first);
      const Tensor part = ops::narrow(input, 0, first, count);
      step.give(1, weight_gradient(part, ops::narrow(grad, 0, first, count), kernel, op));
      first += count;
    } while (first < input.dim(0));
  }
  step.give(2, ops::transpose(grad, 1, 3));
}

}  // namespace fourlane::autograd
