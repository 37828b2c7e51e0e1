#include "ops/spatial/conv_adjoints.h"

#include <algorithm>

#include "kernels/conv/windows.h"
#include "ops/products/products.h"
#include "ops/spatial/conv.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::WindowBlock;

// The windows of a block hold about this many elements, which stay in the L2 cache.
constexpr int kBlockElements = 1 << 17;
// Each block passes over the whole weight, which fewer windows would not repay. With as many windows as filters, it
// is no larger than the weight.
constexpr int kLeastBlockWindows = 64;
constexpr int kAmpleBlockWindows = 256;
// Every tap passes over one channel's block of pixels and of outputs, which stay in the L1 cache.
constexpr int kDepthwiseWindows = 2048;

/// Whether each channel has one filter of its own, which leaves nothing for a matrix product to share.
bool is_depthwise(const Tensor& outputs, const Shape& kernel, int groups) {
  return outputs.dtype() == DType::kFloat32 && kernel[0] == groups && kernel[1] == 1;
}

/// Calls `visit` for blocks of whole images, of whole rows, or of parts of a row. It gets a block that lacks its
/// `values`, and that block's outputs.
void for_each_block(const Tensor& images, const Tensor& outputs, const Shape& kernel, const saved::Conv2d& op,
                    FunctionRef<void(WindowBlock& block, const Tensor& part)> visit) {
  if (images.size() == 0 || outputs.size() == 0) return;
  const NoGrad no_grad;
  const int most = is_depthwise(outputs, kernel, op.groups)
                       ? kDepthwiseWindows
                       : std::max(kBlockElements / images.dim(1) / kernel[2] / kernel[3],
                                  std::clamp(kernel[0] / op.groups, kLeastBlockWindows, kAmpleBlockWindows));
  const int columns = std::min(most, outputs.dim(3));
  const int rows = std::min(most / columns, outputs.dim(2));
  const int batch = most / columns / rows;
  const auto from = [](const Tensor& tensor, int axis, int first, int count) {
    return narrow(tensor, axis, first, std::min(count, tensor.dim(axis) - first));
  };
  for (int image = 0; image < outputs.dim(0); image += batch) {
    for (int row = 0; row < outputs.dim(2); row += rows) {
      for (int column = 0; column < outputs.dim(3); column += columns) {
        const Tensor part = from(from(from(outputs, 0, image, batch), 2, row, rows), 3, column, columns);
        const auto along = [&](int axis, int first) {
          // A block that starts further on misses the image all the same.
          const int64_t padding = std::max<int64_t>(op.padding[axis] - int64_t{first} * op.stride[axis], -INT32_MAX);
          return kernels::ConvAxis{images.dim(2 + axis), part.dim(2 + axis),        kernel[2 + axis],
                                   op.stride[axis],      static_cast<int>(padding), op.dilation[axis]};
        };
        WindowBlock block{from(images, 0, image, batch).strided(), {}, 0, along(0, row), along(1, column)};
        visit(block, part);
      }
    }
  }
}

/// Makes `part` the values of every tap. The result owns them.
Tensor use_outputs(WindowBlock& block, const Tensor& part) {
  Tensor values = part.stride(3) == 1 ? part : contiguous(part);
  block.values = values.strided();
  return values;
}

/// Makes contiguous `columns` [groups, channels and taps of a group, windows] the block's values.
void use_columns(WindowBlock& block, const Tensor& columns) {
  block.tap_stride = columns.dim(2);
  block.values = columns.strided();
  block.values.layout.strides = {block.y.out * block.x.out, block.y.taps * block.x.taps * block.tap_stride, block.x.out,
                                 1};
}

/// [groups, filters of a group, windows]
Tensor by_filter(const Tensor& part, int groups) {
  return reshape(transpose(part, 0, 1), {groups, part.dim(1) / groups, -1});
}

}  // namespace

Tensor spread_outputs(const Tensor& outputs, const Tensor& weight, const Tensor& bias, const Shape& shape,
                      saved::Conv2d op) {
  const Shape& kernel = weight.shape();
  const Shape grouped{op.groups, kernel[0] / op.groups, kernel[1], kernel[2], kernel[3]};
  // Without a stride it is a plain convolution by the mirrored kernel, which is worth copying if it is small.
  Dims full_padding;
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t reach = (kernel[2 + axis] - int64_t{1}) * op.dilation[axis] - op.padding[axis];
    if (op.stride[axis] == 1 && reach >= 0 && shape[2 + axis] == outputs.dim(2 + axis) + reach - op.padding[axis]) {
      full_padding.push_back(checked_size(reach));
    }
  }
  if (full_padding.size() == 2 && outputs.dtype() == DType::kFloat32 && weight.size() <= outputs.size() &&
      shape[2] > 0 && shape[3] > 0) {
    const Tensor mirrored = flatten(flip(transpose(reshape(weight, grouped), 1, 2), {3, 4}), 0, 1);
    return conv2d(outputs, mirrored, bias, op.stride, full_padding, op.dilation, op.groups);
  }

  const Tensor images = zeros(shape, outputs.dtype());
  if (bias.defined()) copy_into(images, reshape(bias.detached(), {shape[1], 1, 1}));
  const Tensor filters = contiguous(weight.detached());
  for_each_block(images, outputs, kernel, op, [&](WindowBlock& block, const Tensor& part) {
    if (is_depthwise(outputs, kernel, op.groups)) {
      const Tensor values = use_outputs(block, part);
      kernels::scatter_windows(block, filters.data<float>());
      return;
    }
    const Tensor columns =
        matmul(transpose(reshape(filters, {grouped[0], grouped[1], -1}), 1, 2), by_filter(part, op.groups));
    use_columns(block, columns);
    kernels::scatter_windows(block, nullptr);
  });
  op.made = saved::Conv2d::kImages;
  const Tensor none;
  return record(op, images, {none, weight, outputs, bias});
}

Tensor correlate_outputs(const Tensor& outputs, const Tensor& images, const Shape& shape, saved::Conv2d op) {
  Tensor weight;
  for_each_block(images, outputs, shape, op, [&](WindowBlock& block, const Tensor& part) {
    Tensor sums;
    if (is_depthwise(outputs, shape, op.groups)) {
      const Tensor values = use_outputs(block, part);
      sums = zeros(shape, DType::kFloat32);
      kernels::correlate_windows(block, sums.data<float>());
    } else {
      const Shape windows{op.groups, shape[1] * shape[2] * shape[3], part.size() / shape[0]};
      const Tensor columns = (op.padding == Dims{0, 0} ? Tensor::empty : zeros)(windows, part.dtype());
      use_columns(block, columns);
      kernels::gather_windows(block);
      sums = reshape(matmul(by_filter(part, op.groups), transpose(columns, 1, 2)), shape);
    }
    weight = plus_optional(sums, weight);
  });
  op.made = saved::Conv2d::kWeight;
  const Tensor none;
  return record(op, weight.defined() ? weight : zeros(shape, outputs.dtype()), {images, none, outputs, none});
}

}  // namespace fourlane::ops
