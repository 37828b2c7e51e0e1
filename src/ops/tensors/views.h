#pragma once

#include <vector>

#include "core/tensor.h"

// These share their input's storage. Only `reshape` keeps a packed dtype; the others widen it first.
namespace fourlane::ops {

/// A view where the strides allow one, else a copy. One size may be -1.
Tensor reshape(const Tensor& input, const Shape& shape);
/// Merges the axes from `start_dim` to `end_dim`, both included.
Tensor flatten(const Tensor& input, int start_dim = 0, int end_dim = -1);
/// Drops those of `dims` that have size 1. Empty `dims` means every axis.
Tensor squeeze(const Tensor& input, const Dims& dims);
Tensor unsqueeze(const Tensor& input, int dim);
Tensor permute(const Tensor& input, const Dims& order);
Tensor transpose(const Tensor& input, int dim0, int dim1);
/// A size of -1 keeps that axis.
Tensor expand(const Tensor& input, const Shape& shape);
Tensor narrow(const Tensor& input, int dim, int start, int length);
/// `count` indices of `axis` from `start` by `step` (negative too). The caller keeps them in range.
Tensor slice(const Tensor& input, int axis, int start, int count, int step);
/// Replaces the two axes by a last one that runs along their diagonal.
Tensor diagonal(const Tensor& input, int offset, int dim1, int dim2);
/// Windows of `size`, `step` apart. They take the place of `dim`, and a new last axis runs along each.
Tensor unfold(const Tensor& input, int dim, int size, int step);
/// The elements of `values`, with the gradient of `model`, which has its shape. It is for a function whose exact
/// values and exact derivatives come from different formulas.
Tensor with_gradient_of(const Tensor& values, const Tensor& model);

/// Parts of `size`; the last may be shorter.
std::vector<Tensor> split(const Tensor& input, int size, int dim);
/// Parts of the sizes that the 1-D integer tensor `sizes` lists.
std::vector<Tensor> split_with_sizes(const Tensor& input, const Tensor& sizes, int dim);
/// At most `count` parts.
std::vector<Tensor> chunk(const Tensor& input, int count, int dim);

}  // namespace fourlane::ops
