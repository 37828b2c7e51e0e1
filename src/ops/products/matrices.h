#pragma once

#include "core/tensor.h"
#include "kernels/gemm/pack.h"

// The operands of a matrix product, by PyTorch's rules for vectors and batches.
namespace fourlane::ops {

/// Throws unless their inner dimensions agree.
void require_multipliable(const Tensor& a, const Tensor& b);

struct Matrices {
  Tensor left;   ///< Of rank 2 or more.
  Tensor right;  ///< Likewise.
  Shape batch;   ///< What their leading axes broadcast to.
  Shape shape;   ///< Of the result.
};

/// With `may_stack`, a batch that meets a single matrix becomes one tall matrix, which is faster than many short ones.
Matrices as_matrices(const Tensor& a, const Tensor& b, bool may_stack);

/// Where each matrix of `input` starts, once its batch axes are broadcast to `batch`.
Layout batch_layout(const Tensor& input, const Shape& batch);

/// The matrix that starts at `offset` of the storage.
kernels::Matrix matrix_at(const Tensor& input, int offset);

}  // namespace fourlane::ops
