#include "ops/tensors/rearrange.h"

#include <algorithm>
#include <vector>

#include "ops/elementwise/elementwise.h"
#include "ops/indexing/selection.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/ranges.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// PyTorch lets a tensor of shape [0] stand for nothing, whatever the others' rank.
bool is_placeholder(const Tensor& input) { return input.rank() == 1 && input.size() == 0; }

Tensor join(std::span<const TensorRef> inputs, int dim, bool stacks) {
  if (inputs.empty()) fail(ErrorKind::kArgument, "tensors is empty");
  const Tensor* model = &inputs[0].get();
  DType dtype = model->dtype();
  for (const Tensor& input : inputs) {
    dtype = promote(dtype, input.dtype());
    if (!stacks) require_rank(input, "a tensor", 1);
    if (!stacks && is_placeholder(*model)) model = &input;
  }
  const int axis = wrap_axis(dim, model->rank() + (stacks ? 1 : 0));
  std::vector<Tensor> parts;
  int64_t total = 0;
  for (const TensorRef& entry : inputs) {
    const Tensor& input = entry;
    if (!stacks && is_placeholder(input) && model->rank() > 1) continue;
    Shape shape = input.shape();
    if (!stacks) shape[axis] = model->dim(axis);
    if (shape != model->shape()) {
      fail(ErrorKind::kShape, "tensor {} has shape {}, which does not join {} along dim {}", &entry - inputs.data(),
           input.shape(), model->shape(), axis);
    }
    parts.push_back(to(stacks ? unsqueeze(input, axis) : input, dtype));
    total += parts.back().dim(axis);
  }
  Shape shape = parts[0].shape();
  shape[axis] = checked_size(total);
  const Tensor output = Tensor::empty(shape, dtype);
  int start = 0;
  for (const Tensor& part : parts) {
    copy_into(slice(output, axis, start, part.dim(axis), 1), part);
    start += part.dim(axis);
  }
  return record(saved::Cat{axis}, output, std::vector<TensorRef>(parts.begin(), parts.end()));
}

// `count` slices that go round and round `axis`, such that slice `shift` is its first.
Tensor cycle(const Tensor& input, int axis, int count, int shift) {
  const int64_t size = input.dim(axis);
  return take_mapped(input, axis, count, [&](int i) { return static_cast<int>((i + size - shift % size) % size); });
}

// Zeroes the elements whose column minus row passes `test` against `diagonal`.
Tensor clear_triangle(const Tensor& input, Elementwise test, int diagonal) {
  require_rank(input, "input", 2);
  if (input.size() == 0) return clone(widened(input));
  const Tensor columns = arange(0, input.dim(-1), 1, DType::kInt32);
  const Tensor rows = unsqueeze(arange(0, input.dim(-2), 1, DType::kInt32), 1);
  const Tensor mask = apply(test, columns - rows, diagonal);
  return apply(Elementwise::kMaskedFill, input, mask, Tensor::boolean(false));
}

Tensor cropped(const Tensor& input, int axis, int before, int after) {
  const int64_t start = std::max<int64_t>(-int64_t{before}, 0);
  const int64_t count = input.dim(axis) - start + std::min(after, 0);
  if (count < 0)
    fail(ErrorKind::kShape, "padding {} and {} crops more than dim {} of {}", before, after, axis, input.shape());
  return slice(input, axis, static_cast<int>(start), static_cast<int>(count), 1);
}

Tensor pad_with(const Tensor& value, const Tensor& input, int axis, int before, int after) {
  Tensor kept = cropped(input, axis, before, after);
  if (before <= 0 && after <= 0) return kept;
  const auto border = [&](int size) {
    Shape shape = input.shape();
    shape[axis] = std::max(size, 0);
    return expand(value, shape);
  };
  const Tensor head = border(before);
  const Tensor tail = border(after);
  return cat({head, kept, tail}, axis);
}

Tensor pad_from_itself(PadMode mode, const Tensor& input, int axis, int before, int after) {
  const Tensor source = mode == PadMode::kCircular ? cropped(input, axis, before, after) : input;
  const int size = source.dim(axis);
  const int widest = mode == PadMode::kReplicate ? INT32_MAX : size - (mode == PadMode::kReflect ? 1 : 0);
  const int64_t count = int64_t{input.dim(axis)} + before + after;
  if (std::max(before, after) > widest || (mode != PadMode::kCircular && (size == 0 || count < 1))) {
    fail(ErrorKind::kShape, "in this mode, padding {} and {} does not fit dim {} of {}", before, after, axis,
         input.shape());
  }
  if (mode == PadMode::kCircular) return cycle(source, axis, checked_size(count), std::max(before, 0));
  return take_mapped(input, axis, checked_size(count), [&](int i) {
    const int64_t wanted = int64_t{i} - before;
    const int64_t nearest = std::clamp<int64_t>(wanted, 0, size - 1);
    return static_cast<int>(mode == PadMode::kReflect ? 2 * nearest - wanted : nearest);
  });
}

}  // namespace

Tensor cat(std::span<const TensorRef> inputs, int dim) { return join(inputs, dim, false); }

Tensor cat(std::initializer_list<TensorRef> inputs, int dim) { return join(inputs, dim, false); }

Tensor stack(std::span<const TensorRef> inputs, int dim) { return join(inputs, dim, true); }

Tensor flip(const Tensor& input, const Dims& dims) {
  const AxisSet axes = AxisSet::of(dims, input.rank());
  Tensor view = widened(input);
  for (int axis = 0; axis < input.rank() && !dims.empty(); ++axis) {
    if (axes.contains(axis)) view = slice(view, axis, input.dim(axis) - 1, input.dim(axis), -1);
  }
  return clone(view);
}

Tensor roll(const Tensor& input, const Dims& shifts, const Dims& dims) {
  if (shifts.size() != std::max(dims.size(), 1)) {
    fail(ErrorKind::kArgument, "shifts {} and dims {} differ in length", shifts, dims);
  }
  if (dims.empty()) return reshape(cycle(flatten(input), 0, input.size(), shifts[0]), input.shape());
  require_rank(input, "input", 1);
  Tensor output = input;
  for (int i = 0; i < dims.size(); ++i) {
    const int axis = wrap_axis(dims[i], input.rank());
    output = cycle(output, axis, input.dim(axis), shifts[i]);
  }
  return output;
}

Tensor tile(const Tensor& input, const Dims& repeats) {
  Shape shape = Shape::filled(repeats.size() - input.rank(), 1).then(input.shape());
  Tensor output = reshape(widened(input), shape);
  const int first = shape.size() - repeats.size();
  for (int axis = first; axis < shape.size(); ++axis) {
    require_between(repeats[axis - first], "a count", 0, INT32_MAX);
    shape[axis] = checked_size(int64_t{shape[axis]} * repeats[axis - first]);
  }
  element_count(shape);
  // The last axis first, while there are fewest single elements to move.
  for (int axis = shape.size() - 1; axis >= first; --axis) {
    if (shape[axis] != output.dim(axis)) output = cycle(output, axis, shape[axis], 0);
  }
  return unshared(output, input);
}

Tensor tril(const Tensor& input, int diagonal) { return clear_triangle(input, Elementwise::kGt, diagonal); }

Tensor triu(const Tensor& input, int diagonal) { return clear_triangle(input, Elementwise::kLt, diagonal); }

Tensor pad(const Tensor& input, const Dims& before, const Dims& after, PadMode mode, const Tensor& value) {
  const int axes = before.size();
  Tensor output = widened(input);
  Tensor fill;
  if (mode == PadMode::kConstant) {
    require_rank(input, "input", axes);
    fill = value.defined() ? as_element(value, output.dtype()) : zeros({}, output.dtype());
  } else {
    if (value.defined() && item(value) != 0) fail(ErrorKind::kArgument, "value is only for mode 'constant'");
    require_between(axes, "in this mode, the number of padded axes", 1, 3);
    require_rank(input, "input", axes + 1, axes + 2);
  }
  for (int i = 0; i < axes; ++i) {
    const int axis = input.rank() - 1 - i;
    output = fill.defined() ? pad_with(fill, output, axis, before[i], after[i])
                            : pad_from_itself(mode, output, axis, before[i], after[i]);
  }
  return unshared(contiguous(output), input);
}

}  // namespace fourlane::ops
