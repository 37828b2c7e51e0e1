#include <gtest/gtest.h>

#include <algorithm>

#include "ops/compressed/quantized.h"
#include "ops/compressed/sparse.h"
#include "support.h"

namespace fourlane::test {
namespace {

void expect_linear(const Tensor& actual, const Tensor& x, const Tensor& weight, double tolerance) {
  expect_values(
      actual, {x.dim(0), weight.dim(0)},
      [&](const Dims& p) {
        return sum_over(x.dim(1), [&](int i) { return at(x, {p[0], i}) * at(weight, {p[1], i}); });
      },
      tolerance);
}

}  // namespace

TEST(Sparse, MultipliesWithEveryBlockShape) {
  for (const Dims& block : {Dims{}, Dims{1, 4}, Dims{4, 1}, Dims{2, 2}, Dims{4, 4}, Dims{3, 5}, Dims{8, 8}}) {
    const int height = block.empty() ? 1 : block[0];
    const int width = block.empty() ? 1 : block[1];
    const Tensor kept = whole_numbers({5, 7}, DType::kBool, 0, 1);
    const Tensor values = whole_numbers({5 * height, 7 * width});
    const Tensor dense = tabulate(values.shape(), DType::kFloat32, [&](const Dims& p) {
      return at(values, p) * at(kept, {p[0] / height, p[1] / width});
    });
    const Ref<ops::SparseTensor> sparse = ops::SparseTensor::from_dense(dense, block, {});
    expect_same(sparse->to_dense(), dense);
    for (const int rows : {1, 2, 5, 17}) {
      const Tensor x = whole_numbers({rows, dense.dim(1)});
      expect_linear(ops::sparse_linear(x, sparse, {}, {}, {}), x, dense, 0);
      const Tensor y = whole_numbers({rows, dense.dim(0)});
      expect_linear(ops::sparse_matmul(sparse, y, false), y, dense.view(dense.layout().permuted({1, 0})), 0);
    }
  }
}

TEST(Quantized, MultipliesAsItsDenseFormInEveryFormat) {
  for (int code = 0; code <= static_cast<int>(ops::QuantizedFormat::kQ6_k); ++code) {
    const auto format = static_cast<ops::QuantizedFormat>(code);

    SCOPED_TRACE(kernels::quantized::format_of(format).name);
    for (const Shape& shape : {Shape{1, 5}, Shape{4, 32}, Shape{9, 259}}) {
      const Ref<ops::QuantizedTensor> weight(new ops::QuantizedTensor(shape, format));
      // Any two such bytes are a small float16, so these are valid blocks in every format.
      const auto row_bytes = static_cast<int>(ops::QuantizedTensor::row_bytes(format, shape[1]));
      const Tensor bytes = whole_numbers({shape[0], row_bytes}, DType::kUint8, 0x1C, 0x2B);
      weight->append_bytes(bytes);
      expect_same(weight->to_bytes(), bytes);
      for (const int rows : {1, 2, 7}) {
        // Values of one size lose nothing when they are rounded to 8 bits.
        const Tensor x = whole_numbers({rows, shape[1]}, DType::kFloat32, -1, 1);
        expect_linear(ops::quantized_linear(x, weight, {}, {}, {}), x, weight->to_dense(), 1e-3);
      }
    }
  }
}

}  // namespace fourlane::test
