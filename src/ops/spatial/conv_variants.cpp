#include "ops/spatial/conv_variants.h"

#include <algorithm>

#include "ops/spatial/conv.h"
#include "ops/spatial/conv_adjoints.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// The padding that keeps an image's size goes in `padding`. An odd element left over goes after the image.
Tensor pad_for_same_size(const Tensor& input, const Tensor& weight, const Dims& dilation, Dims& padding) {
  Dims extra;
  for (int axis = 0; axis < 2; ++axis) {
    const int total = checked_size(int64_t{dilation[axis]} * std::max(weight.dim(axis + 2) - 1, 0));
    padding.push_back(total / 2);
    extra.insert(0, total % 2);
  }
  return extra == Dims{0, 0} ? input : pad(input, {0, 0}, extra);
}

}  // namespace

Tensor convolve(int axes, const Tensor& input, const Tensor& weight, const Tensor& bias, const Dims& stride,
                const std::optional<Dims>& padding, const Dims& dilation, int groups, Activation activation,
                const Tensor& residual) {
  require_rank(input, "input", axes + 1, axes + 2);
  require_rank(weight, "weight", axes + 2, axes + 2);
  // One axis is the width of an image that is one pixel high.
  const auto planar = [&](const Dims& values, const char* name, int least) {
    return Dims::filled(2 - axes, least).then(per_axis(values, axes, name, least));
  };
  const auto as_image = [&](const Tensor& tensor) {
    return axes == 1 && tensor.rank() > 0 ? unsqueeze(tensor, -2) : tensor;
  };
  const Dims strides = planar(stride, "stride", 1);
  const Dims dilations = planar(dilation, "dilation", 1);
  const Tensor kernel = as_image(weight);
  Tensor image = as_image(input);
  Dims paddings;
  if (padding) {
    paddings = planar(*padding, "padding", 0);
  } else if (strides == Dims{1, 1}) {
    image = pad_for_same_size(image, kernel, dilations, paddings);
  } else {
    fail(ErrorKind::kArgument, "padding 'same' needs a stride of 1, not {}", stride);
  }
  const Tensor output =
      conv2d(image, kernel, bias, strides, paddings, dilations, groups, activation, as_image(residual));
  return axes == 1 ? squeeze(output, {-2}) : output;
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias, const Dims& stride,
                        const Dims& padding, const Dims& output_padding, const Dims& dilation, int groups) {
  require_rank(input, "input", 3, 4);
  require_rank(weight, "weight", 4, 4);
  require_same_dtype(input, weight, "weight");
  require_between(groups, "groups", 1, INT32_MAX);
  const Tensor images = computable(input.rank() == 3 ? unsqueeze(input, 0) : input);
  if (images.dim(1) != weight.dim(0) || weight.size() == 0 || weight.dim(0) % groups != 0) {
    fail(ErrorKind::kShape, "weight {} in {} groups does not fit input {}", weight.shape(), groups, input.shape());
  }
  require_shape(bias, {weight.dim(1) * groups}, "bias");
  const Tensor offsets = bias.defined() ? to(computable(bias, "bias"), images.dtype()) : bias;

  const saved::Conv2d op{per_axis(stride, 2, "stride", 1), per_axis(padding, 2, "padding", 0),
                         per_axis(dilation, 2, "dilation", 1), groups};
  const Dims extra = per_axis(output_padding, 2, "outputPadding", 0);
  Shape shape{images.dim(0), weight.dim(1) * groups};
  for (int axis = 0; axis < 2; ++axis) {
    require_between(extra[axis], "outputPadding", 0, std::max(op.stride[axis], op.dilation[axis]) - 1);
    const int64_t reach = (weight.dim(2 + axis) - int64_t{1}) * op.dilation[axis] - op.padding[axis];
    const int64_t size =
        (images.dim(2 + axis) - int64_t{1}) * op.stride[axis] + reach - op.padding[axis] + extra[axis] + 1;
    if (size < 1 || images.dim(2 + axis) == 0) fail(ErrorKind::kShape, "input {} leaves no output", input.shape());
    shape.push_back(checked_size(size));
  }
  const Tensor output = spread_outputs(images, computable(weight), offsets, shape, op);
  return to(input.rank() == 3 ? squeeze(output, {0}) : output, input.dtype());
}

}  // namespace fourlane::ops
