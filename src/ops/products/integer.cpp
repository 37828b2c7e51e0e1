#include "ops/products/integer.h"

#include <cmath>

#include "kernels/gemm/bytes.h"
#include "ops/products/matrices.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

/// The zero points of the rows (`axis` -2) or columns (-1) of every matrix, as contiguous int32.
Tensor zero_points(const Tensor& given, const char* name, const Tensor& operand, const Shape& batch, int axis) {
  const DType dtype = operand.dtype();
  if (dtype != DType::kInt8 && dtype != DType::kUint8) fail(ErrorKind::kDType, "needs int8 or uint8, not {}", dtype);
  if (!given.is_number()) {
    require_same_dtype(operand, given, name);
  } else if (const double value = item(given); value != std::trunc(value)) {
    fail(ErrorKind::kArgument, "{} must be a whole number, not {}", name, value);
  } else {
    require_between(value, name, static_cast<double>(traits(dtype).min), static_cast<double>(traits(dtype).max));
  }
  const Tensor points = given.rank() == 1 && axis == -2 ? unsqueeze(given, 1) : given;
  const Shape shape = batch.then(axis == -2 ? Shape{operand.dim(-2), 1} : Shape{1, operand.dim(-1)});
  bool fits = points.rank() <= shape.size();
  for (int back = 1; fits && back <= points.rank(); ++back)
    fits = points.dim(-back) == 1 || points.dim(-back) == shape[shape.size() - back];
  if (!fits) require_shape(given, shape, name);
  return contiguous_as(expand(points, shape), DType::kInt32);
}

}  // namespace

Tensor matmul_integer(const Tensor& a, const Tensor& b, const Tensor& a_zero, const Tensor& b_zero) {
  require_multipliable(a, b);
  const auto [left, right, batch, shape] =
      as_matrices(a, b, a_zero.rank() < 2 && a_zero.size() == 1 && b_zero.rank() < 3);
  const Tensor a_zeros = zero_points(a_zero, "aZeroPoint", left, batch, -2);
  const Tensor b_zeros = zero_points(b_zero, "bZeroPoint", right, batch, -1);
  if (left.size() == 0 || right.size() == 0) return zeros(shape, DType::kInt32);

  Tensor output = Tensor::empty(shape, DType::kInt32);
  const kernels::ProductSize size{1, left.dim(-2), right.dim(-1), left.dim(-1)};
  const Layout a_batches = batch_layout(left, batch);
  const Layout b_batches = batch_layout(right, batch);
  for (int index = 0; index < element_count(batch); ++index) {
    kernels::gemm_bytes(output.data<int32_t>() + index * size.rows * size.columns,
                        {matrix_at(left, a_batches.offset_of(index)), a_zeros.data<int32_t>() + index * size.rows},
                        {matrix_at(right, b_batches.offset_of(index)), b_zeros.data<int32_t>() + index * size.columns},
                        size);
  }
  return output;
}

}  // namespace fourlane::ops
