#pragma once

#include <optional>
#include <span>

#include "core/tensor.h"

// Ties go to the lowest index, NaN sorts above everything, and indices are int64.
namespace fourlane::ops {

struct Ranked {
  Tensor values;
  Tensor indices;
};

Tensor argsort(const Tensor& input, int dim, bool descending);
Ranked sort(const Tensor& input, int dim, bool descending);
/// Sorted.
Ranked topk(const Tensor& input, int k, int dim, bool largest);

/// argmax if `largest`, else argmin. NaN wins both. Without `dim`, an index into the flattened tensor.
Tensor arg_extreme(const Tensor& input, std::optional<int> dim, bool keepdim, bool largest);
/// max if `largest`, else min, along one axis.
Ranked extreme(const Tensor& input, int dim, bool keepdim, bool largest);

/// The entries `ranks` of `argsort` along the last axis, found without sorting. A row that has NaN gives its first.
Tensor select_ranks(const Tensor& input, std::span<const double> ranks);

/// Where each of `values` would go in its row of `sorted`: before its equals, or if `right`, after them.
Tensor search_sorted(const Tensor& sorted, const Tensor& values, bool right);

}  // namespace fourlane::ops
