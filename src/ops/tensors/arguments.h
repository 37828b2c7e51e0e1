#pragma once

#include "core/tensor.h"

// Checks and conversions that many ops apply to their arguments. `name` is the argument's, for messages.
namespace fourlane::ops {

/// Throws a ShapeError unless the rank is from `least` to `most`.
void require_rank(const Tensor& input, const char* name, int least, int most = kMaxRank);

/// Throws a DTypeError unless `other` has the dtype of `input`. A packed dtype counts as int8.
void require_same_dtype(const Tensor& input, const Tensor& other, const char* name);

/// Throws a DTypeError for a bool tensor, which PyTorch does not rank or pool.
void require_numbers(const Tensor& input);

/// Throws an ArgumentError unless `value` is from `least` to `most`.
void require_between(double value, const char* name, double least, double most);

/// An entry for each of `axes` axes, from one that serves all. Throws for another count, or an entry below `least`.
Dims per_axis(const Dims& values, int axes, const char* name, int least);

/// A float tensor in the type that it computes in, so that a composed op rounds a half only once.
Tensor computable(const Tensor& input, const char* name = "input");

/// The dtype that two operands promote to, which must be a float.
DType common_float(const Tensor& a, const Tensor& b);

/// A number as a rank-0 tensor of `dtype`. Throws if an integer dtype cannot hold it.
Tensor as_element(const Tensor& value, DType dtype);

/// A contiguous copy in a plain `dtype`, outside any graph, for an op to write into.
Tensor writable_copy(const Tensor& input, DType dtype);

/// `result`, or a copy if it shares the storage of `input`.
Tensor unshared(const Tensor& result, const Tensor& input);

/// The indices of the element that is `index`-th in row-major order.
Dims place_of(int index, const Shape& shape);

/// The product of the sizes from axis `first` up to, not including, `last`.
int size_between(const Shape& shape, int first, int last);

}  // namespace fourlane::ops
