#include "ops/tensors/arguments.h"

#include "ops/elementwise/elementwise.h"
#include "ops/tensors/copy.h"

namespace fourlane::ops {

void require_rank(const Tensor& input, const char* name, int least, int most) {
  if (input.rank() >= least && input.rank() <= most) return;
  fail(ErrorKind::kShape,
       least == most ? "{} has shape {}, but needs rank {}" : "{} has shape {}, but needs a rank from {} to {}", name,
       input.shape(), least, most);
}

void require_same_dtype(const Tensor& input, const Tensor& other, const char* name) {
  if (promote(input.dtype(), input.dtype()) != promote(other.dtype(), other.dtype())) {
    fail(ErrorKind::kDType, "{} must be {} too, not {}", name, input.dtype(), other.dtype());
  }
}

void require_numbers(const Tensor& input) {
  if (input.dtype() == DType::kBool) fail(ErrorKind::kDType, "input cannot be bool; use to('uint8') first");
}

void require_between(double value, const char* name, double least, double most) {
  if (!(value >= least && value <= most)) {
    fail(ErrorKind::kArgument, "{} must be from {} to {}, not {}", name, least, most, value);
  }
}

Dims per_axis(const Dims& values, int axes, const char* name, int least) {
  if (values.size() != 1 && values.size() != axes) {
    fail(ErrorKind::kArgument, "{} {} needs one entry, or one for each of {} axes", name, values, axes);
  }
  for (const int value : values) require_between(value, name, least, INT32_MAX);
  return values.size() == 1 ? Dims::filled(axes, values[0]) : values;
}

Tensor computable(const Tensor& input, const char* name) {
  require_float(input, name);
  return to(input, traits(input.dtype()).compute);
}

DType common_float(const Tensor& a, const Tensor& b) {
  const Tensor& left = a.is_number() ? b : a;
  const Tensor& right = b.is_number() ? a : b;
  const DType dtype = left.is_number() ? DType::kFloat32 : promote(left.dtype(), right.dtype());
  if (!is_float(dtype)) fail(ErrorKind::kDType, "needs floats, not {} and {}", left.dtype(), right.dtype());
  return dtype;
}

Tensor as_element(const Tensor& value, DType dtype) {
  return apply(Elementwise::kMaskedFill, zeros({}, dtype), Tensor::boolean(true), value);
}

Tensor writable_copy(const Tensor& input, DType dtype) {
  Tensor copy = Tensor::empty(input.shape(), dtype);
  copy_into(copy, widened(input));
  return copy;
}

Tensor unshared(const Tensor& result, const Tensor& input) {
  return result.storage().get() == input.storage().get() ? clone(result) : result;
}

Dims place_of(int index, const Shape& shape) {
  Dims place = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    place[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return place;
}

int size_between(const Shape& shape, int first, int last) { return element_count(shape.slice(first, last)); }

}  // namespace fourlane::ops
