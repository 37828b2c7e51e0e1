#include "ops/products/products.h"

#include "core/graph.h"
#include "kernels/gemm/doubles.h"
#include "kernels/gemm/gemm.h"
#include "ops/elementwise/elementwise.h"
#include "ops/products/matrices.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

/// Float32 or half operands that are not empty, into `output` and the batches that follow it.
void multiply_floats(Tensor a, Tensor b, const Shape& batch, const kernels::Output& output) {
  const NoGrad no_grad;
  const kernels::ProductSize size{element_count(batch), a.dim(-2), b.dim(-1), a.dim(-1)};
  if (size.rows <= kernels::kFewRows) {
    a = contiguous_as(a, DType::kFloat32);
  } else if (size.columns <= kernels::kFewRows) {
    b = transpose(contiguous_as(transpose(b, -1, -2), DType::kFloat32), -1, -2);
  }
  const Layout a_batches = batch_layout(a, batch);
  const Layout b_batches = batch_layout(b, batch);
  kernels::gemm(size, [&](int index) {
    kernels::Product product{matrix_at(a, a_batches.offset_of(index)), matrix_at(b, b_batches.offset_of(index)),
                             output};
    product.output.data += ptrdiff_t{index} * size.rows * size.columns;
    return product;
  });
}

/// Both have rank 2 or more, and fit together.
Tensor multiply(const Tensor& a, const Tensor& b, const Shape& batch, DType dtype) {
  const NoGrad no_grad;
  const Shape shape = batch.then({a.dim(-2), b.dim(-1)});
  if (a.size() == 0 || b.size() == 0) return zeros(shape, dtype);
  const DType wide = is_float(dtype) ? traits(dtype).compute : DType::kInt64;
  const Tensor output = Tensor::empty(shape, wide);
  if (wide == DType::kFloat32) {
    multiply_floats(a, b, batch, {output.data<float>(), b.dim(-1)});
    return to(output, dtype);
  }
  const kernels::ProductSize size{element_count(batch), a.dim(-2), b.dim(-1), a.dim(-1)};
  const Tensor left = is_float(wide) ? a : contiguous_as(a, wide);
  const Tensor right = is_float(wide) ? b : contiguous_as(b, wide);
  const Layout a_batches = batch_layout(left, batch);
  const Layout b_batches = batch_layout(right, batch);
  const auto product_at = [&](int index) {
    return kernels::DoubleProduct{matrix_at(left, a_batches.offset_of(index)),
                                  matrix_at(right, b_batches.offset_of(index)),
                                  output.data<double>() + ptrdiff_t{index} * size.rows * size.columns, size.columns};
  };
  if (is_float(wide)) {
    kernels::gemm_doubles(size, product_at);
    return output;
  }
  for (int index = 0; index < size.batches; ++index) {
    kernels::gemm_int64(output.data<uint64_t>() + ptrdiff_t{index} * size.rows * size.columns,
                        static_cast<const uint64_t*>(left.strided().at(a_batches.offset_of(index))),
                        static_cast<const uint64_t*>(right.strided().at(b_batches.offset_of(index))), size.rows,
                        size.columns, size.depth);
  }

  return to(output, dtype);
}

/// The operands of a linear layer, flattened to matrices.
struct LinearOperands {
  Shape shape;  ///< Of the result.
  Tensor rows;
  Tensor bias;
  Tensor residual;

  LinearOperands(const Tensor& input, const Shape& weight_shape, const Tensor& given_bias, const Tensor& given_residual,
                 DType dtype) {
    if (weight_shape.size() != 2) fail(ErrorKind::kShape, "the weight must be [out, in], not {}", weight_shape);
    if (input.rank() == 0 || input.dim(-1) != weight_shape[1]) {
      fail(ErrorKind::kShape, "inner dimensions differ: input {} and weight {}", input.shape(), weight_shape);
    }
    shape = input.shape();
    shape.back() = weight_shape[0];
    const int count = element_count(shape.slice(0, shape.size() - 1));
    rows = reshape(input, {count, weight_shape[1]});
    const bool is_bias_per_column = given_bias.rank() <= 1;
    bias = addend(given_bias, is_bias_per_column ? Shape{shape.back()} : shape, dtype, "bias");
    residual = addend(given_residual, shape, dtype, "residual");
    if (!is_bias_per_column) residual = plus_optional(std::exchange(bias, {}), residual);
    if (residual.defined()) residual = reshape(residual, {count, shape.back()});
  }

  [[nodiscard]] kernels::Output output(const Tensor& target, Activation activation) const {
    return {target.data<float>(),           shape.back(),
            bias.data_or_null<float>(),     false,
            residual.data_or_null<float>(), activation_kernel(activation)};
  }

  [[nodiscard]] Tensor finish_apart(const Tensor& product, Activation activation) const {
    return activated(plus_optional(plus_optional(product, bias), residual), activation);
  }
};

}  // namespace

DType product_dtype(const Tensor& a, const Tensor& b) {
  const DType first = plain_dtype(a.dtype());
  const DType second = plain_dtype(b.dtype());
  const bool is_mixed_float = std::max(first, second) == DType::kFloat32 && is_half(std::min(first, second));
  if (first != second && !is_mixed_float) {
    fail(ErrorKind::kDType, "dtypes differ: {} and {}; convert one with to()", a.dtype(), b.dtype());
  }
  if (first == DType::kBool) fail(ErrorKind::kDType, "bool tensors are not supported; convert them with to()");
  return std::max(first, second);
}

Tensor addend(const Tensor& input, const Shape& shape, DType dtype, const char* name) {
  if (!input.defined()) return {};
  if (input.dtype() != dtype && !(dtype == DType::kFloat32 && is_half(input.dtype()))) {
    fail(ErrorKind::kDType, "{} is {}, but the product is {}", name, input.dtype(), dtype);
  }
  const DType compute = is_half(dtype) ? DType::kFloat32 : dtype;
  if (input.shape() == shape) return contiguous_as(input, compute);
  const int added = shape.size() - input.rank();
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (added < 0 || (input.dim(axis) != 1 && input.dim(axis) != shape[added + axis]))
      require_shape(input, shape, name);
  }
  return contiguous_as(expand(input, shape), compute);
}

kernels::TileKernel activation_kernel(Activation activation) {
  return activation ? kernels::row_of(*activation).float32 : nullptr;
}

Tensor plus_optional(const Tensor& input, const Tensor& other) { return other.defined() ? input + other : input; }

Tensor activated(const Tensor& input, Activation activation) { return activation ? apply(*activation, input) : input; }

Tensor matmul(const Tensor& a, const Tensor& b) {
  require_multipliable(a, b);
  const DType dtype = product_dtype(a, b);
  const auto [left, right, batch, shape] = as_matrices(a, b, true);
  return reshape(record(saved::Matmul{}, multiply(left, right, batch, dtype), {left, right}), shape);
}

Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual) {
  if (weight.rank() == 1 && bias.rank() == 0) {
    return activated(plus_optional(plus_optional(matmul(input, weight), bias), residual), activation);
  }
  const DType dtype = product_dtype(input, weight);
  const LinearOperands operands(input, weight.shape(), bias, residual, dtype);
  const Tensor& rows = operands.rows;
  Tensor output;
  if (traits(dtype).compute != DType::kFloat32 || rows.size() == 0 || weight.size() == 0) {
    output = operands.finish_apart(matmul(rows, transpose(weight, 0, 1)), activation);
  } else {
    // The slope of relu shows in its result. Other activations need their input, so they get a node of their own.
    const bool is_fused =
        activation == Elementwise::kRelu || !is_recording({rows, weight, operands.bias, operands.residual});
    output = Tensor::empty({rows.dim(0), weight.dim(0)}, DType::kFloat32);
    multiply_floats(rows, weight.view(weight.layout().permuted({1, 0})), {},
                    operands.output(output, is_fused ? activation : std::nullopt));
    output = record(saved::Linear{activation == Elementwise::kRelu}, std::move(output),
                    {rows, weight, operands.bias, operands.residual});

    if (!is_fused) output = activated(output, activation);
  }
  return reshape(is_half(dtype) ? to(output, dtype) : output, operands.shape);
}

Tensor opaque_linear(const Tensor& input, const Ref<OpaqueWeight>& weight, const Shape& weight_shape,
                     WeightProduct product, const Tensor& bias, Activation activation, const Tensor& residual) {
  if (input.dtype() != DType::kFloat32) {
    fail(ErrorKind::kDType, "sparse and quantized products need a float32 input, not {}", input.dtype());
  }
  const LinearOperands operands(input, weight_shape, bias, residual, DType::kFloat32);
  const Tensor rows = contiguous(operands.rows);
  const Shape shape{rows.dim(0), weight_shape[0]};
  const bool is_empty = rows.size() == 0 || weight_shape[0] == 0;
  Tensor output = is_empty ? zeros(shape, DType::kFloat32) : Tensor::empty(shape, DType::kFloat32);
  if (!is_empty && !is_recording({rows, operands.bias, operands.residual})) {
    product(rows, operands.output(output, activation));
  } else {
    if (!is_empty) product(rows, {output.data<float>(), weight_shape[0]});
    output = operands.finish_apart(record(saved::OpaqueLinear{weight}, output, {rows}), activation);
  }
  return reshape(output, operands.shape);
}

}  // namespace fourlane::ops
