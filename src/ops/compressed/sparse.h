#pragma once

#include <optional>

#include "kernels/sparse/index.h"
#include "ops/products/products.h"

namespace fourlane::ops {

/// Stored entries in the order in which they were given. An entry is an element, or in a matrix a block. COO, CSR
/// and block-sparse tensors differ only in how they are made and read.
class SparseTensor final : public Counted {
 public:
  /// `values` is [count], or [count, height, width] for blocks. `indices` is [count] row-major offsets or
  /// [count, rank] coordinates, which count blocks.
  static Ref<SparseTensor> from_coordinates(const Tensor& indices, const Tensor& values, const Shape& shape);
  /// All three have one axis, and `inner` is as long as `values`.
  static Ref<SparseTensor> from_rows(const Tensor& outer, const Tensor& inner, const Tensor& values,
                                     const Shape& shape);
  /// `block` is empty for single elements. It drops the zero entries, or the `sparsity` share with the least L2 norm.
  static Ref<SparseTensor> from_dense(const Tensor& dense, const Dims& block, std::optional<double> sparsity);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Contiguous. No one may write to it.
  [[nodiscard]] const Tensor& values() const { return values_; }
  [[nodiscard]] int count() const { return values_.dim(0); }
  [[nodiscard]] double nbytes() const;

  /// The two forms of `indices`.
  [[nodiscard]] Tensor offsets() const;
  [[nodiscard]] Tensor coordinates() const;
  /// int32 [rows + 1]: where each row starts, if the entries were given row by row.
  [[nodiscard]] Tensor row_starts() const;
  [[nodiscard]] Tensor to_dense() const;

  /// output = rows @ weightᵀ, as a WeightProduct; the weight is this matrix or its transpose.
  void multiply(const Tensor& rows, bool is_transposed, const kernels::Output& output) const;

 private:
  SparseTensor(const Tensor& values, const Shape& shape);
  /// Takes offsets that are in range and differ.
  void set_offsets(const Tensor& offsets);
  /// The index that it holds, or one built in `spare`.
  const kernels::sparse::RowIndex& index(kernels::sparse::RowIndex& spare) const;

  Shape shape_;
  Shape grid_;  ///< The shape in blocks.
  int height_ = 1;
  int width_ = 1;
  Tensor values_;
  // It holds one of these: the index if it is a matrix whose rows do not far outnumber its entries.
  kernels::sparse::RowIndex index_;
  Tensor offsets_;
};

Tensor sparse_linear(const Tensor& input, const Ref<SparseTensor>& weight, const Tensor& bias, Activation activation,
                     const Tensor& residual);

/// sparse @ dense if `sparse_is_left`, else dense @ sparse. The dense side may be 1-D or have batch axes.
Tensor sparse_matmul(const Ref<SparseTensor>& sparse, const Tensor& dense, bool sparse_is_left);

}  // namespace fourlane::ops
