#include "ops/products/products.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "kernels/random.h"
#include "ops/networks/attention.h"
#include "ops/networks/rope.h"
#include "ops/products/einsum.h"
#include "support.h"

namespace fourlane::test {
namespace {

void expect_products(int rows, int depth, int columns, DType dtype) {
  const Tensor a = whole_numbers({rows, depth}, dtype, -1, 1);
  const Tensor b = whole_numbers({depth, columns}, dtype, -2, 2);
  const Tensor expected = tabulate({rows, columns}, dtype, [&](const Dims& p) {
    return sum_over(depth, [&](int i) { return at(a, {p[0], i}) * at(b, {i, p[1]}); });
  });
  const std::vector<Tensor> rights = in_each_layout(b);
  for (const Tensor& left : in_each_layout(a)) {
    for (const Tensor& right : rights) expect_same(ops::matmul(left, right), expected);
  }
}

void expect_attention(int queries, int keys, int size, bool causal) {
  const Tensor q = whole_numbers({2, queries, size}, DType::kFloat32, -1, 1);
  const Tensor k = whole_numbers({1, keys, size}, DType::kFloat32, -2, 2);
  const Tensor v = whole_numbers({1, keys, size + 1});
  const Tensor mask = whole_numbers({queries, keys}, DType::kBool, 0, 3);
  const Tensor weights = tabulate({2, queries, keys}, DType::kFloat64, [&](const Dims& p) {
    if (causal ? p[2] > p[1] + keys - queries : at(mask, {p[1], p[2]}) == 0) return 0.0;
    return std::exp(0.25 * sum_over(size, [&](int i) { return at(q, {p[0], p[1], i}) * at(k, {0, p[2], i}); }));
  });
  const Tensor expected = tabulate({2, queries, size + 1}, DType::kFloat64, [&](const Dims& p) {
    const double total = sum_over(keys, [&](int i) { return at(weights, moved(p, 2, i)); });
    return total == 0
               ? 0
               : sum_over(keys, [&](int i) { return at(weights, moved(p, 2, i)) * at(v, {0, i, p[2]}); }) / total;
  });
  Random random{};
  for (const Tensor& key : in_each_layout(k)) {
    expect_values(
        ops::attention(q, key, v, causal ? Tensor() : mask, causal, 0.25, 0, random), expected.shape(),
        [&](const Dims& p) { return at(expected, p); }, 1e-5);
  }
}

}  // namespace

TEST(Products, MatmulAtEveryEdge) {
  for (const int size : kEdgeSizes) {
    expect_products(size, 3, 9, DType::kFloat32);
    expect_products(7, size, 5, DType::kFloat32);
    expect_products(6, 2, size, DType::kFloat32);
    expect_products(1, size, 7, DType::kFloat32);
    expect_products(1, 5, size, DType::kFloat32);
  }
  for (const DType dtype : kSomeDTypes) {
    for (const int depth : {0, 19}) expect_products(5, depth, 9, dtype);
  }
}

TEST(Products, LinearFusesItsEpilogue) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat16, DType::kBfloat16}) {
    for (const int rows : {1, 2, 5, 9, 17}) {
      const Tensor x = whole_numbers({rows, 21});
      const Tensor weight = whole_numbers({13, 21}, dtype);
      const Tensor bias = whole_numbers({13});
      const Tensor residual = whole_numbers({rows, 13});
      expect_values(ops::linear(x, weight, bias, Elementwise::kRelu, residual), residual.shape(), [&](const Dims& p) {
        const double product = sum_over(21, [&](int i) { return at(x, {p[0], i}) * at(weight, {p[1], i}); });
        return std::max(product + at(bias, {p[1]}) + at(residual, p), 0.0);
      });
    }
  }
}

TEST(Products, Attention) {
  for (const bool causal : {false, true}) {
    for (const int keys : {1, 4, 17, 259}) expect_attention(1, keys, 5, causal);
    for (const int queries : {3, 8, 17}) expect_attention(queries, 9, 16, causal);
    expect_attention(9, 259, 3, causal);
  }
}

TEST(Products, Rope) {
  for (const int half : {1, 4, 7}) {
    for (const Tensor& x : in_each_layout(whole_numbers({3, 2 * half}))) {
      for (const bool interleaved : {false, true}) {
        expect_values(
            ops::rope(x, 2, 100, interleaved, {}, {}), x.shape(),
            [&](const Dims& p) {
              const int gap = interleaved ? 1 : half;
              const bool is_first = p[1] / gap % 2 == 0;
              const int pair = interleaved ? p[1] / 2 : p[1] % half;
              const double angle = (p[0] + 2) * std::pow(100.0, -static_cast<double>(pair) / half);
              const double partner = is_first ? -at(x, {p[0], p[1] + gap}) : at(x, {p[0], p[1] - gap});
              return at(x, p) * std::cos(angle) + partner * std::sin(angle);
            },
            1e-5);
      }
    }
  }
}

TEST(Einsum, ContractsDiagonalsAndBatches) {
  const Tensor a = whole_numbers({2, 3, 3, 5});
  const Tensor b = whole_numbers({5, 1, 4});
  expect_values(
      ops::einsum(std::string("...iij,jik->k..."), std::array<TensorRef, 2>{a, b}), {4, 2}, [&](const Dims& p) {
        return sum_over(15, [&](int n) { return at(a, {p[1], n / 5, n / 5, n % 5}) * at(b, {n % 5, 0, p[0]}); });
      });
}

// With all ones in sizes of 2, every element of any valid result is a power of 2.
TEST(Einsum, AnyTextIsAnsweredOrRefused) {
  const std::array<const char*, 12> pieces{"i", "j", "ij", "K", ",", ",", "...", "->", " ", ".", "-", "\xFF"};
  const Tensor ones = whole_numbers({2, 2}, DType::kFloat32, 1, 1);
  const std::array<TensorRef, 2> operands{ones, ones};
  Random random = Random::seeded(1);
  int answered = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (uint64_t left = random.next_below(8); left > 0; --left) text += pieces[random.next_below(pieces.size())];
    Tensor result;
    const auto run = [&] { result = ops::einsum(text, std::span(operands).first(1 + trial % 2)); };
    if (*refusal_of(run) != '\0') continue;
    ++answered;
    expect_values(result, Shape::filled(result.rank(), 2),
                  [&](const Dims& p) { return std::exp2(std::round(std::log2(at(result, p)))); });
  }
  EXPECT_GT(answered, 50);
}

}  // namespace fourlane::test
