#include "ops/indexing/selection.h"

#include <algorithm>

#include "kernels/positions.h"
#include "kernels/slices.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::Transfer;

void transfer(Transfer direction, const Tensor& tensor, const Selection& selection, const Tensor& dense) {
  if (dense.size() == 0) return;
  kernels::transfer_slices(direction, tensor.strided(), selection.axis, selection.axes, selection.positions.data<int>(),
                           selection.positions.size(), dense.data());
}

saved::Picked saved_form(const Selection& selection) {
  return {selection.positions.storage(), selection.positions.shape(), selection.axis, selection.axes};
}

Tensor write_to_copy(bool adds, const Tensor& input, const Selection& selection, const Tensor& source) {
  const DType result = promote(input.dtype(), input.dtype());
  const DType dtype = adds ? traits(result).compute : result;
  const Tensor values = contiguous_as(expand(source, selection.picked_from(input.shape())), dtype);
  const Tensor output = writable_copy(input, dtype);
  transfer(adds ? Transfer::kAdd : Transfer::kPut, output, selection, values);
  const Tensor recorded = to(values, result);
  return record(saved::Put{saved_form(selection), adds}, to(output, result), {input, recorded});
}

}  // namespace

Selection Selection::of(const saved::Picked& picked) {
  return {{picked.positions, Layout::contiguous(picked.shape), DType::kInt32}, picked.axis, picked.axes};
}

Shape Selection::picked_from(const Shape& shape) const {
  return shape.slice(0, axis).then(positions.shape()).then(shape.slice(axis + axes, shape.size()));
}

Tensor take(const Tensor& input, const Selection& selection) {
  const Tensor plain = widened(input);
  const Tensor output = Tensor::empty(selection.picked_from(plain.shape()), plain.dtype());
  transfer(Transfer::kTake, plain, selection, output);
  return record(saved::Take{saved_form(selection)}, output, {plain});
}

Tensor take_mapped(const Tensor& input, int axis, int count, FunctionRef<int(int)> position_of) {
  Shape shape = input.shape();
  shape[axis] = count;
  if (element_count(shape) == 0) return take(input, {Tensor::empty(shape, DType::kInt32), 0, input.rank()});
  const Selection selection{Tensor::empty({count}, DType::kInt32), axis};
  int* const positions = selection.positions.data<int>();
  for (int i = 0; i < count; ++i) positions[i] = position_of(i);
  return take(input, selection);
}

Tensor put(const Tensor& input, const Selection& selection, const Tensor& source) {
  return write_to_copy(false, input, selection, source);
}

Tensor put_add(const Tensor& input, const Selection& selection, const Tensor& source) {
  return write_to_copy(true, input, selection, source);
}

void put_into(const Tensor& target, const Selection& selection, const Tensor& source) {
  transfer(Transfer::kPut, target, selection,
           writable_copy(expand(source, selection.picked_from(target.shape())), target.dtype()));
}

Tensor put_add_into(const Tensor& target, const Selection& selection, const Tensor& source) {
  // A source that must be copied, such as the broadcast gradient of a sum, is copied a part at a time.
  constexpr int kParts = 16;
  constexpr int kLeastToSplit = 1 << 14;
  const Tensor values = source.detached();
  if (values.is_contiguous() || values.size() < kLeastToSplit || selection.positions.rank() == 0) {
    transfer(Transfer::kAdd, target, selection, contiguous_as(values, target.dtype()));
  } else {
    const int count = selection.positions.dim(0);
    for (int first = 0, length = count / kParts + 1; first < count; first += length) {
      length = std::min(length, count - first);
      transfer(Transfer::kAdd, target, {narrow(selection.positions, 0, first, length), selection.axis, selection.axes},
               contiguous_as(narrow(values, selection.axis, first, length), target.dtype()));
    }
  }
  return record(saved::Put{saved_form(selection), true}, target.detached(), {target, source});
}

Tensor as_indices(const Tensor& indices, const char* name) {
  if (!is_integer(indices.dtype())) {
    fail(ErrorKind::kDType, "{} must hold integers, not {}; create it with { dtype: 'int32' }", name, indices.dtype());
  }
  return contiguous_as(indices, DType::kInt64);
}

Tensor checked_positions(const Tensor& indices, int size, const char* name, bool wraps) {
  const Tensor given = as_indices(indices, name);
  Tensor positions = Tensor::empty(given.shape(), DType::kInt32);
  const int64_t* const source = given.data<int64_t>();
  const int valid = kernels::narrow_indices(positions.data<int>(), source, given.size(), size, wraps);
  if (valid < given.size()) {
    fail(ErrorKind::kShape, "{} {} at {} is out of range for size {}", name, source[valid],
         place_of(valid, given.shape()), size);
  }

  return positions;
}

Tensor true_positions(const Tensor& mask) {
  const Tensor flags = contiguous_as(mask, DType::kBool);
  Tensor positions = Tensor::empty({kernels::count_set(flags.data<uint8_t>(), flags.size())}, DType::kInt32);
  kernels::find_set(positions.data<int>(), positions.size(), flags.data<uint8_t>());

  return positions;
}

Tensor unravelled(const Tensor& offsets, const Shape& shape) {
  Tensor indices = Tensor::empty({offsets.size(), shape.size()}, DType::kInt64);
  kernels::unravel(indices.data<int64_t>(), to(offsets, DType::kInt64).data<int64_t>(), offsets.size(), shape);
  return indices;
}

}  // namespace fourlane::ops
