#pragma once

#include "core/tensor.h"

/// The ops: each checks its arguments, promotes, allocates, calls a kernel and records a graph node. An optional
/// tensor is an undefined one. Error messages leave out the op's name, which the wrapper adds.
namespace fourlane::ops {

/// `input` as `dtype`; `input` itself if it has it. To a packed dtype, a value that does not fit throws.
Tensor to(const Tensor& input, DType dtype);

/// A contiguous copy.
Tensor clone(const Tensor& input);

/// `input` itself if it is contiguous, else a copy.
Tensor contiguous(const Tensor& input);

/// Contiguous and of `dtype`, in at most one copy. An undefined tensor stays undefined.
Tensor contiguous_as(const Tensor& input, DType dtype);

/// A packed tensor as int8; any other as it is.
Tensor widened(const Tensor& input);

/// Filled with `value`, cast to `dtype`.
Tensor full(const Shape& shape, double value, DType dtype);
Tensor zeros(const Shape& shape, DType dtype);

/// The first element.
double item(const Tensor& input);

/// Copies `source`, broadcast and cast, into the plain tensor `target`, which it must not overlap. It records and
/// checks nothing else: it is for filling a result that an op has just made.
void copy_into(const Tensor& target, const Tensor& source);

/// Throws a DTypeError unless `input` is a float tensor. `name` is the argument's.
void require_float(const Tensor& input, const char* name);

/// Throws a ShapeError unless `input` is undefined or has `shape`.
void require_shape(const Tensor& input, const Shape& shape, const char* name);

}  // namespace fourlane::ops
