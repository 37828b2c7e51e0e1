#include <gtest/gtest.h>

#include <algorithm>

#include "ops/compressed/quantized.h"
#include "ops/compressed/sparse.h"
#include "ops/products/integer.h"
#include "simd/byte_dot.h"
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

/// Runs each test under every kind of dot-add that an engine has, whatever this processor's own is.
class ByteProducts : public testing::TestWithParam<simd::ByteDot> {
  void SetUp() override { simd::imitate_byte_dot(GetParam()); }
  void TearDown() override { simd::imitate_byte_dot(simd::ByteDot::kAbsent); }
};

INSTANTIATE_TEST_SUITE_P(EveryEngine, ByteProducts,
                         testing::Values(simd::ByteDot::kAbsent, simd::ByteDot::kSevenBits, simd::ByteDot::kUnsigned,
                                         simd::ByteDot::kSigned));

TEST_P(ByteProducts, AreToldApartByTheProbe) { EXPECT_EQ(simd::byte_dot(), GetParam()); }

TEST_P(ByteProducts, AreExactForIntegers) {
  for (const DType left : {DType::kInt8, DType::kUint8}) {
    for (const DType right : {DType::kInt8, DType::kUint8}) {
      const auto least = [](DType dtype) { return static_cast<int>(traits(dtype).min); };
      // All values; all but the least, with which Arm takes its dot-add; and each extreme alone.
      for (const auto& [low, high] : {std::pair{0, 255}, {1, 255}, {0, 0}, {1, 1}, {255, 255}}) {
        const Tensor a = whole_numbers({7, 37}, left, least(left), least(left) + (low == high ? 0 : 255));
        const Tensor b = whole_numbers({37, 11}, right, least(right) + low, least(right) + high);
        const Tensor a_zero = whole_numbers({7}, left, least(left), least(left) + 255);
        const Tensor b_zero = whole_numbers({11}, right, least(right), least(right) + 255);
        for (const Tensor& laid : in_each_layout(b)) {
          expect_values(ops::matmul_integer(a, laid, a_zero, b_zero), {7, 11}, [&](const Dims& p) {
            return sum_over(37, [&](int k) {
              return (at(a, {p[0], k}) - at(a_zero, {p[0]})) * (at(b, {k, p[1]}) - at(b_zero, {p[1]}));
            });
          });
        }
      }
    }
  }
}

TEST_P(ByteProducts, AreExactAtTheExtremesOfQ8) {
  for (const int code : {-128, 127}) {
    const Ref<ops::QuantizedTensor> weight(new ops::QuantizedTensor({9, 32}, ops::QuantizedFormat::kQ8_0));
    // Each block is a float16 scale of 1, and its codes.
    weight->append_bytes(
        tabulate({9, 34}, DType::kUint8, [&](const Dims& p) { return p[1] < 2 ? p[1] * 0x3C : code & 0xFF; }));
    for (const int sign : {-1, 1}) {
      const Tensor x = whole_numbers({5, 32}, DType::kFloat32, sign, sign);
      expect_values(
          ops::quantized_linear(x, weight, {}, {}, {}), {5, 9}, [&](const Dims&) { return 32 * code * sign; }, 1e-6);
    }
  }
}

TEST_P(ByteProducts, MultiplyAsTheDenseFormInEveryFormat) {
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
