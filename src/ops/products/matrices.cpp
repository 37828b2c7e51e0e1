#include "ops/products/matrices.h"

#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {

void require_multipliable(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) fail(ErrorKind::kShape, "needs rank 1 or more: {} and {}", a.shape(), b.shape());
  if (a.dim(-1) != b.dim(b.rank() > 1 ? -2 : 0)) {
    fail(ErrorKind::kShape, "inner dimensions differ: {} and {}", a.shape(), b.shape());
  }
}

Matrices as_matrices(const Tensor& a, const Tensor& b, bool may_stack) {
  const Tensor left = a.rank() == 1 ? unsqueeze(a, 0) : widened(a);
  const Tensor right = b.rank() == 1 ? unsqueeze(b, 1) : widened(b);
  const Shape batch =
      broadcast_shapes(left.shape().slice(0, left.rank() - 2), right.shape().slice(0, right.rank() - 2));
  Shape shape = batch;
  if (a.rank() > 1) shape.push_back(a.dim(-2));
  if (b.rank() > 1) shape.push_back(b.dim(-1));
  if (may_stack && right.rank() == 2 && left.rank() > 2 && left.size() > 0 && left.is_contiguous()) {
    return {reshape(left, {-1, left.dim(-1)}), right, {}, shape};
  }
  return {left, right, batch, shape};
}

Layout batch_layout(const Tensor& input, const Shape& batch) {
  return input.layout().leading(input.rank() - 2).broadcast_to(batch);
}

kernels::Matrix matrix_at(const Tensor& input, int offset) {
  return {advance(input.storage()->data(), input.dtype(), offset), input.dtype(), input.stride(-2), input.stride(-1)};
}

}  // namespace fourlane::ops
