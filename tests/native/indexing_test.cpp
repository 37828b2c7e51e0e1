#include "ops/indexing/indexing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "ops/indexing/ordering.h"
#include "ops/indexing/subscript.h"
#include "ops/tensors/copy.h"
#include "support.h"

namespace fourlane::test {
namespace {

using Kind = ops::IndexKind;

int index_at(const Tensor& indices, const Dims& place) { return static_cast<int>(at(indices, place)); }

std::vector<int> stable_order(const Tensor& x, int row, bool descending) {
  std::vector<double> values(x.dim(1));
  for (int i = 0; i < x.dim(1); ++i) values[i] = std::isnan(at(x, {row, i})) ? 1e9 : at(x, {row, i});
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return descending ? values[a] > values[b] : values[a] < values[b]; });
  return order;
}

void expect_ranked(const Tensor& values, bool descending) {
  const std::array orders{stable_order(values, 0, descending), stable_order(values, 1, descending)};
  const int size = values.dim(1);
  for (const Tensor& x : in_each_layout(values)) {
    for (const int k : {1, std::min(size, 7), size / 2, size}) {
      const ops::Ranked top = ops::topk(x, k, 1, descending);
      expect_values(top.indices, {2, k}, [&](const Dims& p) { return orders[p[0]][p[1]]; });
      expect_values(top.values, {2, k}, [&](const Dims& p) { return at(x, {p[0], orders[p[0]][p[1]]}); });
    }
  }
}

}  // namespace

TEST(Indexing, SelectsAndAddsSlices) {
  const Tensor index = whole_numbers({5}, DType::kInt16, 0, 2);
  for (const DType dtype : kSomeDTypes) {
    for (const int width : {0, 1, 5, 129}) {
      const Tensor source = whole_numbers({2, 5, width}, dtype);
      for (const Tensor& x : in_each_layout(whole_numbers({2, 3, width}, dtype))) {
        expect_values(ops::index_select(x, 1, index), source.shape(),
                      [&](const Dims& p) { return at(x, moved(p, 1, index_at(index, {p[1]}))); });
        expect_values(ops::index_add(x, 1, index, source), x.shape(), [&](const Dims& p) {
          return at(x, p) +
                 sum_over(5, [&](int i) { return index_at(index, {i}) == p[1] ? at(source, moved(p, 1, i)) : 0; });
        });
      }
    }
  }
}

TEST(Indexing, GathersAndScattersElements) {
  const Tensor index = whole_numbers({6, 4}, DType::kInt64, 0, 2);
  for (const DType dtype : kSomeDTypes) {
    const Tensor source = whole_numbers({7, 5}, dtype);
    for (const Tensor& x : in_each_layout(whole_numbers({3, 5}, dtype))) {
      const auto lands_on = [&](const Dims& p, int row) { return p[1] < 4 && index_at(index, {row, p[1]}) == p[0]; };
      expect_values(ops::gather(x, 0, index), index.shape(),
                    [&](const Dims& p) { return at(x, {index_at(index, p), p[1]}); });
      expect_values(ops::scatter_add(x, 0, index, source), x.shape(), [&](const Dims& p) {
        return at(x, p) + sum_over(6, [&](int row) { return lands_on(p, row) ? at(source, {row, p[1]}) : 0; });
      });
      expect_values(ops::scatter(x, 0, index, source), x.shape(), [&](const Dims& p) {
        int row = 5;
        while (row >= 0 && !lands_on(p, row)) --row;
        return row < 0 ? at(x, p) : at(source, {row, p[1]});
      });
    }
  }
}

TEST(Indexing, NamesAnIndexOutOfRange) {
  const Tensor index = tabulate({2, 2}, DType::kInt64, [](const Dims& p) { return p[0] * 0x1p32; });
  EXPECT_STREQ(refusal_of([&] { ops::embedding(index, whole_numbers({3, 2})); }),
               "index 4294967296 at [1, 0] is out of range for size 3");
}

TEST(Subscript, ReadsAndWritesThroughAnyLayout) {
  const Tensor rows = tabulate({2}, DType::kInt32, [](const Dims& p) { return -1 - p[0]; });
  const Tensor mask = tabulate({4}, DType::kBool, [](const Dims& p) { return p[0] % 2; });
  const std::vector<ops::IndexSpec> specs{
      {.kind = Kind::kTensor, .tensor = rows}, {.step = -2}, {.kind = Kind::kTensor, .tensor = mask}};
  for (const DType dtype : kSomeDTypes) {
    for (const Tensor& x : in_each_layout(whole_numbers({3, 5, 4, 2}, dtype))) {
      const Tensor before = ops::clone(x);
      expect_values(ops::index(x, specs), {2, 3, 2},
                    [&](const Dims& p) { return at(x, {2 - p[0], 4 - 2 * p[1], 1 + 2 * p[0], p[2]}); });
      ops::set(x, specs, Tensor::number(9));
      expect_values(x, x.shape(),
                    [&](const Dims& p) { return p[1] % 2 == 0 && p[2] == 5 - 2 * p[0] ? 9 : at(before, p); });
    }
  }
}

TEST(Subscript, ExtremeRangesDoNotOverflow) {
  const Tensor x = whole_numbers({5, 3});
  const std::vector<ops::IndexSpec> first{{.start = INT_MIN, .stop = INT_MAX, .step = INT_MAX}};
  const std::vector<ops::IndexSpec> last{{.start = INT_MAX, .stop = INT_MIN, .step = INT_MIN}};
  expect_values(ops::index(x, first), {1, 3}, [&](const Dims& p) { return at(x, p); });
  expect_values(ops::index(x, last), {1, 3}, [&](const Dims& p) { return at(x, {4, p[1]}); });
}

TEST(Ordering, IsStableAtEverySize) {
  for (const int size : kEdgeSizes) {
    const Tensor x = whole_numbers({2, size}, DType::kFloat32, -300, 300);
    const Tensor with_nans =
        tabulate(x.shape(), x.dtype(), [&](const Dims& p) { return p[0] * p[1] % 50 == 2 ? NAN : at(x, p) / 7; });
    expect_ranked(with_nans, true);
    expect_ranked(with_nans, false);
  }
  for (const DType dtype : kSomeDTypes) expect_ranked(whole_numbers({2, 131}, dtype, -128, 127), true);
}

TEST(Ordering, FindsANanAtEveryPlace) {
  for (int place = 0; place < 100; ++place) {
    const Tensor x = tabulate({100}, DType::kFloat32, [&](const Dims& p) { return p[0] == place ? NAN : p[0] % 3; });
    for (const bool largest : {false, true}) EXPECT_EQ(at(ops::arg_extreme(x, 0, false, largest), {}), place);
  }
}

}  // namespace fourlane::test
