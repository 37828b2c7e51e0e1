#include "ops/tensors/views.h"

#include <algorithm>
#include <optional>

#include "base/arithmetic.h"
#include "core/graph.h"
#include "kernels/positions.h"
#include "ops/indexing/selection.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

// `shape` with its -1, if any, worked out.
Shape resolve_shape(const Tensor& input, const Shape& shape) {
  Shape resolved = shape;
  int* const unknown = std::ranges::find(resolved, -1);
  if (unknown != resolved.end()) *unknown = 1;
  const bool is_valid = std::ranges::all_of(resolved, [](int size) { return size >= 0; });
  const int known = is_valid ? element_count(resolved) : 0;
  const bool fits = unknown == resolved.end() ? known == input.size() : known > 0 && input.size() % known == 0;
  if (!is_valid || !fits) fail(ErrorKind::kShape, "shape {} cannot become {}", input.shape(), shape);
  if (unknown != resolved.end()) *unknown = input.size() / known;
  return resolved;
}

// Strides for `shape`, if none of its axes straddles two evenly spaced runs of `layout`.
std::optional<Layout> restrided(const Layout& layout, const Shape& shape) {
  Layout result = Layout::contiguous(shape);
  result.offset = layout.offset;
  if (layout.is_contiguous()) return result;
  const Layout runs = layout.coalesced();
  int run = runs.rank() - 1;
  int covered = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (covered == runs.shape[run] && run > 0) {
      --run;
      covered = 1;
    }
    result.strides[axis] = static_cast<int>(int64_t{covered} * runs.strides[run]);
    covered *= shape[axis];
    if (runs.shape[run] % covered != 0) return {};
  }
  return result;
}

// The one way to make a view. A packed tensor is contiguous, so its layout also fits its widened copy.
Tensor view_as(SavedOp&& op, const Tensor& input, const Layout& layout) {
  Tensor view = is_packed(input.dtype()) ? widened(input).view(layout) : input.view(layout);
  if (!input.requires_grad()) return view;
  return record(std::move(op), std::move(view), {input});
}

int existing_axis(const Tensor& input, int dim) {
  require_rank(input, "input", 1);
  return wrap_axis(dim, input.rank());
}

std::vector<Tensor> equal_parts(const Tensor& input, int axis, int size, int count) {
  const Tensor plain = widened(input);
  std::vector<Tensor> parts;
  for (int part = 0; part < count; ++part) {
    parts.push_back(slice(plain, axis, part * size, std::min(size, input.dim(axis) - part * size), 1));
  }
  return parts;
}

}  // namespace

Tensor reshape(const Tensor& input, const Shape& shape) {
  const Shape resolved = resolve_shape(input, shape);
  if (resolved == input.shape() && !input.is_number()) return input;
  const std::optional<Layout> layout = restrided(input.layout(), resolved);
  if (!layout) return reshape(clone(input), resolved);
  return record(saved::Reshape{}, input.view(*layout), {input});
}

Tensor flatten(const Tensor& input, int start_dim, int end_dim) {
  const Shape& shape = input.shape();
  const int first = wrap_axis(start_dim, input.rank());
  const int last = wrap_axis(end_dim, input.rank());
  if (first > last) fail(ErrorKind::kArgument, "startDim {} comes after endDim {}", start_dim, end_dim);
  Shape merged = shape.slice(0, first);
  merged.push_back(size_between(shape, first, std::min(last + 1, input.rank())));
  return reshape(widened(input), merged.then(shape.slice(last + 1, input.rank())));
}

Tensor squeeze(const Tensor& input, const Dims& dims) {
  const AxisSet axes = AxisSet::of(dims, input.rank());
  Dims kept;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.dim(axis) != 1 || !axes.contains(axis)) kept.push_back(axis);
  }
  return view_as(saved::Reshape{}, input, input.layout().permuted(kept));
}

Tensor unsqueeze(const Tensor& input, int dim) {
  if (dim > input.rank() || dim < -input.rank() - 1) {
    fail(ErrorKind::kShape, "dim {} is out of range for a new axis of shape {}", dim, input.shape());
  }
  const int axis = wrap_axis(dim, input.rank() + 1);
  Layout layout = input.layout();
  layout.shape.insert(axis, 1);
  layout.strides.insert(axis,
                        axis < input.rank() ? static_cast<int>(int64_t{input.dim(axis)} * input.stride(axis)) : 1);
  return view_as(saved::Reshape{}, input, layout);
}

Tensor permute(const Tensor& input, const Dims& order) {
  if (order.size() != input.rank()) fail(ErrorKind::kShape, "dims {} do not order shape {}", order, input.shape());
  AxisSet::of(order, input.rank());
  Dims axes = order;
  for (int& axis : axes) axis = wrap_axis(axis, input.rank());
  return view_as(saved::Permute{axes}, input, input.layout().permuted(axes));
}

Tensor transpose(const Tensor& input, int dim0, int dim1) {
  const int first = wrap_axis(dim0, input.rank());
  const int second = wrap_axis(dim1, input.rank());
  Dims order = Dims::iota(input.rank());
  std::swap(order[first], order[second]);
  return view_as(saved::Permute{order}, input, input.layout().permuted(order));
}

Tensor expand(const Tensor& input, const Shape& shape) {
  Shape target = shape;
  const int added = shape.size() - input.rank();
  for (int axis = std::max(added, 0); axis < shape.size(); ++axis) {
    if (shape[axis] == -1) target[axis] = input.dim(axis - added);
  }
  return view_as(saved::Identity{}, input, input.layout().broadcast_to(target));
}

Tensor narrow(const Tensor& input, int dim, int start, int length) {
  const int axis = existing_axis(input, dim);
  const int first = start < 0 ? start + input.dim(axis) : start;
  if (first < 0 || length < 0 || length > input.dim(axis) - first) {
    fail(ErrorKind::kShape, "start {} and length {} are out of range for dim {} of {}", start, length, axis,
         input.shape());
  }
  return slice(input, axis, first, length, 1);
}

Tensor slice(const Tensor& input, int axis, int start, int count, int step) {
  Layout layout = input.layout();
  layout.shape[axis] = count;
  if (count > 0 && input.size() > 0) {
    layout.offset += start * layout.strides[axis];
    if (count > 1) layout.strides[axis] *= step;
  }
  return view_as(saved::Slice{axis, start, step}, input, layout);
}

Tensor diagonal(const Tensor& input, int offset, int dim1, int dim2) {
  require_rank(input, "input", 2);
  const int rows = wrap_axis(dim1, input.rank());
  const int columns = wrap_axis(dim2, input.rank());
  Layout layout =
      input.layout().permuted(AxisSet::of({rows, columns}, input.rank()).reduce(Dims::iota(input.rank()), false));
  const int64_t first_row = std::max<int64_t>(-int64_t{offset}, 0);
  const int64_t first_column = std::max(offset, 0);
  const int64_t length = std::min(input.dim(rows) - first_row, input.dim(columns) - first_column);
  layout.shape.push_back(static_cast<int>(std::max<int64_t>(length, 0)));
  layout.strides.push_back(static_cast<int>(int64_t{input.stride(rows)} + input.stride(columns)));
  if (length > 0 && input.size() > 0) {
    layout.offset += static_cast<int>(first_row * input.stride(rows) + first_column * input.stride(columns));
  }
  return view_as(saved::Diagonal{offset, rows, columns}, input, layout);
}

Tensor unfold(const Tensor& input, int dim, int size, int step) {
  const int axis = wrap_axis(dim, input.rank());
  const Tensor source = input.rank() == 0 ? unsqueeze(input, 0) : widened(input);
  require_between(size, "size", 0, INT32_MAX);
  require_between(step, "step", 1, INT32_MAX);
  if (size > source.dim(axis)) fail(ErrorKind::kShape, "size {} is more than dim {} of {}", size, axis, input.shape());
  if (input.rank() == 0) return slice(source, 0, 0, size, 1);
  const int windows = checked_size((source.dim(axis) - size) / step + int64_t{1});
  Layout layout = source.layout();
  layout.shape[axis] = size;
  layout.shape.insert(axis, windows);
  layout.strides.insert(axis, source.stride(axis) * (windows > 1 && source.size() > 0 ? step : 1));
  element_count(layout.shape);
  Tensor view = source.view(layout);
  // The gradient is that of a copy of the same elements.
  if (is_recording({source})) {
    const Tensor positions = zeros({windows, size}, DType::kInt32);
    if (size > 0) kernels::offset_positions(positions.data<int>(), 0, {positions.shape(), {windows > 1 ? step : 0, 1}});
    view = record(saved::Take{{positions.storage(), positions.shape(), axis, 1}}, view, {source});
  }
  Dims order = Dims::iota(view.rank());
  order.erase(axis + 1);
  order.push_back(axis + 1);
  return permute(view, order);
}

Tensor with_gradient_of(const Tensor& values, const Tensor& model) {
  require_shape(model, values.shape(), "model");
  return record(saved::Identity{}, values.detached(), {model});
}

std::vector<Tensor> split(const Tensor& input, int size, int dim) {
  const int axis = existing_axis(input, dim);
  const int total = input.dim(axis);
  require_between(size, "size", total > 0 ? 1 : 0, INT32_MAX);
  return equal_parts(input, axis, size, total > 0 ? divide_up(total, size) : 1);
}

std::vector<Tensor> split_with_sizes(const Tensor& input, const Tensor& sizes, int dim) {
  const int axis = existing_axis(input, dim);
  const Tensor plain = widened(input);
  const Tensor lengths = as_indices(sizes, "sizes");
  int64_t total = 0;
  for (int part = 0; part < lengths.size(); ++part) {
    require_between(static_cast<double>(lengths.data<int64_t>()[part]), "a size", 0, INT32_MAX);
    total += lengths.data<int64_t>()[part];
  }
  if (total != input.dim(axis)) {
    fail(ErrorKind::kShape, "the sizes add up to {}, which is not dim {} of {}", total, axis, input.shape());
  }
  std::vector<Tensor> parts;
  for (int part = 0, start = 0; part < lengths.size(); ++part) {
    const int length = static_cast<int>(lengths.data<int64_t>()[part]);
    parts.push_back(slice(plain, axis, start, length, 1));
    start += length;
  }
  return parts;
}

std::vector<Tensor> chunk(const Tensor& input, int count, int dim) {
  const int axis = existing_axis(input, dim);
  require_between(count, "chunks", 1, INT32_MAX);
  const int size = divide_up(input.dim(axis), count);
  return equal_parts(input, axis, size, size > 0 ? divide_up(input.dim(axis), size) : count);
}

}  // namespace fourlane::ops
