#include "ops/spatial/conv.h"

#include "core/graph.h"
#include "kernels/conv/conv.h"
#include "ops/elementwise/elementwise.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::ConvAxis;

ConvAxis conv_axis(int in, int taps, int stride, int padding, int dilation) {
  if (stride < 1 || dilation < 1 || padding < 0) {
    fail(ErrorKind::kArgument, "needs stride >= 1, dilation >= 1 and padding >= 0, not {}, {} and {}", stride, dilation,
         padding);
  }
  ConvAxis axis{in, 0, taps, stride, padding, dilation};
  const int padded = checked_size(in + 2 * int64_t{padding});
  if (taps == 0 || axis.span(1) > padded) {
    fail(ErrorKind::kShape, "a kernel that spans {} does not fit a padded input of size {}",
         taps > 0 ? axis.span(1) : 0, padded);
  }
  axis.out = static_cast<int>((padded - axis.span(1)) / stride + 1);
  return axis;
}

/// One product per tap, from plain ops: for the dtypes that have no vector kernel, and for empty operands.
Tensor convolve_by_taps(const Tensor& images, const Tensor& weight, const ConvAxis& y, const ConvAxis& x, int groups,
                        const Shape& shape) {
  const NoGrad no_grad;
  if (images.size() == 0 || weight.size() == 0) return zeros(shape, images.dtype());
  const Tensor padded = zeros({shape[0], images.dim(1), y.in + 2 * y.padding, x.in + 2 * x.padding}, images.dtype());
  copy_into(narrow(narrow(padded, 2, y.padding, y.in), 3, x.padding, x.in), images);
  const Tensor filters = reshape(weight, {groups, shape[1] / groups, weight.dim(1), -1});
  Tensor total;
  for (int tap = 0; tap < y.taps * x.taps; ++tap) {
    const Tensor rows = slice(padded, 2, tap / x.taps * y.dilation, y.out, y.stride);
    const Tensor pixels = slice(rows, 3, tap % x.taps * x.dilation, x.out, x.stride);
    const Tensor product = matmul(reshape(narrow(filters, 3, tap, 1), filters.shape().slice(0, 3)),
                                  reshape(pixels, {shape[0], groups, weight.dim(1), -1}));
    total = plus_optional(product, total);
  }
  return reshape(total, shape);
}

}  // namespace

Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias, const Dims& stride, const Dims& padding,
              const Dims& dilation, int groups, Activation activation, const Tensor& residual) {
  if ((input.rank() != 3 && input.rank() != 4) || weight.rank() != 4) {
    fail(ErrorKind::kShape, "needs an input of rank 3 or 4 and a weight of rank 4, not {} and {}", input.shape(),
         weight.shape());
  }
  if (stride.size() != 2 || padding.size() != 2 || dilation.size() != 2) {
    fail(ErrorKind::kArgument, "stride {}, padding {} and dilation {} need two entries each", stride, padding,
         dilation);
  }
  if (groups < 1) fail(ErrorKind::kArgument, "groups must be at least 1, not {}", groups);
  if (weight.dim(0) % groups != 0 || int64_t{weight.dim(1)} * groups != input.dim(-3)) {
    fail(ErrorKind::kShape, "the channels of input {} and weight {} do not fit {} groups", input.shape(),
         weight.shape(), groups);
  }
  const DType dtype = product_dtype(input, weight);
  const DType compute = is_half(dtype) ? DType::kFloat32 : dtype;
  const ConvAxis y = conv_axis(input.dim(-2), weight.dim(2), stride[0], padding[0], dilation[0]);
  const ConvAxis x = conv_axis(input.dim(-1), weight.dim(3), stride[1], padding[1], dilation[1]);
  const Tensor images = to(input.rank() == 3 ? unsqueeze(input, 0) : input, compute);
  const Tensor filters = contiguous_as(weight, compute);
  const Shape shape{images.dim(0), weight.dim(0), y.out, x.out};
  const Shape result_shape = shape.slice(4 - input.rank(), 4);
  require_shape(bias, {weight.dim(0)}, "bias");
  const Tensor offsets = addend(bias, {weight.dim(0)}, dtype, "bias");
  const Tensor skip = addend(residual, result_shape, dtype, "residual");

  const bool has_kernel = compute == DType::kFloat32 && images.size() > 0 && filters.size() > 0;
  const bool is_fused = has_kernel && !is_recording({images, filters, offsets, skip});
  Tensor output;
  if (has_kernel) {
    output = Tensor::empty(shape, DType::kFloat32);
    const kernels::Output target{output.data<float>(),
                                 ptrdiff_t{y.out} * x.out,
                                 offsets.data_or_null<float>(),
                                 true,
                                 is_fused ? skip.data_or_null<float>() : nullptr,
                                 is_fused ? activation_kernel(activation) : nullptr};
    kernels::conv2d({images.data<float>(), images.layout().strides, filters.data<float>(), target, shape[0],
                     images.dim(1), shape[1], groups, y, x});
  } else {
    output = convolve_by_taps(images, filters, y, x, groups, shape);
    if (offsets.defined()) output = output + reshape(offsets.detached(), {shape[1], 1, 1});
  }
  const Tensor none;
  output =
      record(saved::Conv2d{stride, padding, dilation, groups}, std::move(output), {images, filters, none, offsets});

  if (!is_fused) output = activated(plus_optional(output, skip), activation);
  return reshape(is_half(dtype) ? to(output, dtype) : output, result_shape);
}

}  // namespace fourlane::ops
