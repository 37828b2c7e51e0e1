#include "ops/indexing/indexing.h"

#include <algorithm>
#include <utility>

#include "kernels/positions.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/selection.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// Along an axis, a tensor of rank 0 counts as one element.
Shape with_an_axis(const Tensor& tensor) { return tensor.rank() == 0 ? Shape{1} : tensor.shape(); }

// Whole slices along `dim`.
Selection slices_at(const Tensor& input, int dim, const Tensor& index) {
  const int axis = wrap_axis(dim, input.rank());
  require_rank(index, "index", 0, 1);
  const Tensor positions = checked_positions(index, with_an_axis(input)[axis], "index");
  if (input.rank() == 0) return {reshape(positions, {}), 0, 0};
  return {flatten(positions), axis};
}

// Throws unless `index` is no larger than `shape` on any axis but `free_axis`.
void require_covers(const Shape& shape, const char* name, const Shape& index, int free_axis) {
  bool covers = shape.size() == index.size();
  for (int axis = 0; covers && axis < shape.size(); ++axis) covers = axis == free_axis || index[axis] <= shape[axis];
  if (!covers) fail(ErrorKind::kShape, "an index of shape {} does not fit {} of shape {}", index, name, shape);
}

// Single elements: each is where its index is, but for `dim`, along which the index's value says where.
Selection elements_at(const Tensor& input, int dim, const Tensor& index) {
  const int axis = wrap_axis(dim, input.rank());
  const Shape shape = with_an_axis(input);
  if (index.size() > 0) require_covers(shape, "an input", with_an_axis(index), axis);
  const Tensor positions = checked_positions(index, shape[axis], "index");
  if (index.size() > 0) {
    Layout places{with_an_axis(index), Layout::contiguous(shape).strides};
    const int stride = std::exchange(places.strides[axis], 0);
    kernels::offset_positions(positions.data<int>(), stride, places);
  }
  return {positions, 0, input.rank()};
}

// The part of `source` that `index` has places for.
Tensor scattered_values(const Tensor& input, const Tensor& index, const Tensor& source) {
  if (source.is_number()) return as_element(source, promote(input.dtype(), input.dtype()));
  require_same_dtype(input, source, "source");
  if (index.size() == 0) return zeros({}, input.dtype());
  const Shape shape = with_an_axis(index);
  require_covers(with_an_axis(source), "a source", shape, -1);
  Tensor part = source;
  for (int axis = 0; axis < source.rank(); ++axis) part = slice(part, axis, 0, shape[axis], 1);
  return reshape(part, index.shape());
}

}  // namespace

Tensor index_select(const Tensor& input, int dim, const Tensor& index) {
  return take(input, slices_at(input, dim, index));
}

Tensor index_add(const Tensor& input, int dim, const Tensor& index, const Tensor& source, const Tensor& alpha) {
  const Selection selection = slices_at(input, dim, index);
  require_same_dtype(input, source, "source");
  require_shape(source, selection.picked_from(input.shape()), "source");
  if (!alpha.defined()) return put_add(input, selection, source);
  const DType dtype = traits(input.dtype()).compute;
  return put_add(input, selection, to(source, dtype) * as_element(alpha, dtype));
}

Tensor embedding(const Tensor& indices, const Tensor& weight) {
  require_rank(weight, "weight", 2, 2);
  return take(weight, {checked_positions(indices, weight.dim(0), "index")});
}

Tensor gather(const Tensor& input, int dim, const Tensor& index) { return take(input, elements_at(input, dim, index)); }

Tensor scatter(const Tensor& input, int dim, const Tensor& index, const Tensor& source) {
  const Selection selection = elements_at(input, dim, index);
  return put(input, selection, scattered_values(input, index, source));
}

Tensor scatter_add(const Tensor& input, int dim, const Tensor& index, const Tensor& source) {
  const Selection selection = elements_at(input, dim, index);
  return put_add(input, selection, scattered_values(input, index, source));
}

Tensor scatter_combined(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                        kernels::Combination how) {
  const Tensor positions = elements_at(input, dim, index).positions;
  const DType compute = traits(input.dtype()).compute;
  const Tensor values = contiguous_as(expand(scattered_values(input, index, source), index.shape()), compute);
  const Tensor output = writable_copy(input, compute);
  kernels::combine_at(how, output.data(), positions.data<int>(), values.data(), values.size(), compute);
  return to(output, plain_dtype(input.dtype()));
}

Tensor masked_select(const Tensor& input, const Tensor& mask) {
  if (mask.dtype() != DType::kBool) fail(ErrorKind::kDType, "mask must be bool, not {}", mask.dtype());
  const Shape shape = broadcast_shapes(input.shape(), mask.shape());
  return take(expand(input, shape), {true_positions(expand(mask, shape)), 0, shape.size()});
}

Tensor nonzero(const Tensor& input) { return unravelled(true_positions(input), input.shape()); }

Tensor one_hot(const Tensor& indices, int classes) {
  const Tensor given = as_indices(indices, "indices");
  if (classes == -1 && given.size() > 0)
    classes = static_cast<int>(std::clamp<double>(item(amax(given, {})) + 1, 1, INT32_MAX));
  require_between(classes, "numClasses", 1, INT32_MAX);
  const Tensor positions = checked_positions(given, classes, "index");
  Tensor output = zeros(given.shape().then({classes}), DType::kInt64);
  kernels::set_one_hot(output.data<int64_t>(), positions.data<int>(), given.size(), classes);

  return output;
}

}  // namespace fourlane::ops
