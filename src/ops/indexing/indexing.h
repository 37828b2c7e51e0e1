#pragma once

#include "core/tensor.h"
#include "kernels/lookup.h"

// Indices are a tensor of any integer dtype, from 0 up.
namespace fourlane::ops {

Tensor index_select(const Tensor& input, int dim, const Tensor& index);
/// `alpha` (optional) is a number that scales `source`.
Tensor index_add(const Tensor& input, int dim, const Tensor& index, const Tensor& source, const Tensor& alpha = {});
Tensor embedding(const Tensor& indices, const Tensor& weight);

Tensor gather(const Tensor& input, int dim, const Tensor& index);
/// `source` may be a number.
Tensor scatter(const Tensor& input, int dim, const Tensor& index, const Tensor& source);
Tensor scatter_add(const Tensor& input, int dim, const Tensor& index, const Tensor& source);
/// Like `scatter_add`, but with another way to combine, and outside any graph.
Tensor scatter_combined(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                        kernels::Combination how);

Tensor masked_select(const Tensor& input, const Tensor& mask);
/// int64 [count, rank].
Tensor nonzero(const Tensor& input);
/// int64. With -1 `classes`, the greatest index is the last class.
Tensor one_hot(const Tensor& indices, int classes);

}  // namespace fourlane::ops
