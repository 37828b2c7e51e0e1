#include <utility>

#include "kernels/sparse/product.h"
#include "ops/compressed/sparse.h"
#include "ops/products/opaque_weight.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

namespace sparse = kernels::sparse;

// A panel costs about as much as this many single rows, however few of its lanes are used.
constexpr int kLeastBatch = 3;

/// A sparse matrix or its transpose, as the weight [out, in] of a product.
class SparseWeight final : public OpaqueWeight {
 public:
  static Tensor linear(const Tensor& input, const Ref<SparseTensor>& matrix, bool is_transposed,
                       const Tensor& bias = {}, Activation activation = {}, const Tensor& residual = {}) {
    Shape shape = matrix->shape();
    if (is_transposed) std::swap(shape[0], shape[1]);
    const auto product = [&](const Tensor& rows, const kernels::Output& output) {
      matrix->multiply(rows, is_transposed, output);
    };
    const Ref<OpaqueWeight> weight(new SparseWeight(matrix, is_transposed));
    return opaque_linear(input, weight, shape, product, bias, activation, residual);
  }

  [[nodiscard]] Tensor input_gradient(const Tensor& gradient) const override {
    return linear(gradient, matrix_, !is_transposed_);
  }

 private:
  SparseWeight(Ref<SparseTensor> matrix, bool is_transposed)
      : matrix_(std::move(matrix)), is_transposed_(is_transposed) {}

  Ref<SparseTensor> matrix_;
  bool is_transposed_;
};

void require_matrix(const SparseTensor& sparse) {
  if (sparse.shape().size() != 2) fail(ErrorKind::kShape, "the sparse side must have 2 axes, not {}", sparse.shape());
}

}  // namespace

void SparseTensor::multiply(const Tensor& rows, bool is_transposed, const kernels::Output& output) const {
  const int count = rows.dim(0);
  const Tensor floats = to(values_, DType::kFloat32);
  sparse::RowIndex spare;
  const sparse::RowIndex& by_row = index(spare);
  sparse::BlockRows weights{by_row.starts(), by_row.entries(), floats.data<float>(), shape_[0], shape_[1], height_,
                            width_};
  if (count < kLeastBatch) {
    for (int row = 0; row < count; ++row) {
      const float* const source = rows.data<float>() + row * rows.dim(1);
      (is_transposed ? sparse::scatter_row : sparse::multiply_row)(output, row, source, weights);
    }
    return;
  }
  if (is_transposed) {
    // Only the index is transposed: the kernels read the blocks where they lie.
    spare = by_row.transposed();
    weights = {spare.starts(), spare.entries(), weights.values, shape_[1], shape_[0], width_, height_, true};
  }
  sparse::multiply_batch(output, rows.data<float>(), count, weights);
}

Tensor sparse_linear(const Tensor& input, const Ref<SparseTensor>& weight, const Tensor& bias, Activation activation,
                     const Tensor& residual) {
  require_matrix(*weight);
  return SparseWeight::linear(input, weight, false, bias, activation, residual);
}

Tensor sparse_matmul(const Ref<SparseTensor>& sparse, const Tensor& dense, bool sparse_is_left) {
  require_matrix(*sparse);
  const Shape& shape = sparse->shape();
  // sparse @ dense is the transpose of denseᵀ @ sparseᵀ.
  const bool flips = sparse_is_left && dense.rank() > 1;
  if (dense.rank() == 0 || dense.dim(flips ? -2 : -1) != shape[sparse_is_left ? 1 : 0]) {
    fail(ErrorKind::kShape, "inner dimensions differ: {} and {}", sparse_is_left ? shape : dense.shape(),
         sparse_is_left ? dense.shape() : shape);
  }
  const Tensor product = SparseWeight::linear(flips ? transpose(dense, -1, -2) : dense, sparse, !sparse_is_left);
  return flips ? contiguous(transpose(product, -1, -2)) : product;
}

}  // namespace fourlane::ops
