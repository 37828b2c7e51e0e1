#include <gtest/gtest.h>

#include <cmath>

#include "ops/networks/layer_norm.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/scan.h"
#include "ops/reductions/softmax.h"
#include "ops/reductions/statistics.h"
#include "support.h"

namespace fourlane::test {
namespace {

// Calls `check` with short and long axes, both inner and outer, in each layout.
void for_each_axis(DType dtype, FunctionRef<void(const Tensor& x, int axis)> check) {
  for (const int size : kEdgeSizes) {
    if (dtype != DType::kFloat32 && size != 17) continue;
    for (const Tensor& x : in_each_layout(whole_numbers({3, size}, dtype))) {
      check(x, 0);
      check(x, 1);
    }
  }
}

// For each slice along `axis`, the sum of `term` over its elements.
Tensor sums_along(const Tensor& x, int axis, FunctionRef<double(double)> term) {
  return tabulate(moved(x.shape(), axis, 1), DType::kFloat64, [&](const Dims& p) {
    return sum_over(x.dim(axis), [&](int i) { return term(at(x, moved(p, axis, i))); });
  });
}

}  // namespace

TEST(Reductions, FoldAnyAxis) {
  for (const DType dtype : kSomeDTypes) {
    for_each_axis(dtype, [](const Tensor& x, int axis) {
      const Tensor sums = sums_along(x, axis, [](double value) { return value; });
      expect_values(ops::sum(x, {axis}, true), sums.shape(), [&](const Dims& p) { return at(sums, p); });
      expect_values(ops::amax(x, {axis}, true), sums.shape(), [&](const Dims& p) {
        double greatest = -INFINITY;
        for (int i = 0; i < x.dim(axis); ++i) greatest = std::max(greatest, at(x, moved(p, axis, i)));
        return greatest;
      });
    });
  }
}

TEST(Reductions, FoldAxesThatAreApartOrEmpty) {
  for (const Tensor& x : in_each_layout(whole_numbers({5, 3, 67}))) {
    expect_values(ops::sum(x, {0, 2}), {3}, [&](const Dims& p) {
      return sum_over(5 * 67, [&](int i) { return at(x, {i / 67, p[0], i % 67}); });
    });
  }
  expect_values(ops::sum(whole_numbers({0, 5}), {0}), {5}, [](const Dims&) { return 0; });
  expect_values(ops::prod(whole_numbers({5, 0}), {1}), {5}, [](const Dims&) { return 1; });
}

TEST(Reductions, WrapIntegers) {
  const Tensor x = tabulate({5}, DType::kInt64, [](const Dims&) { return 0x1p62; });
  EXPECT_EQ(at(ops::sum(x, {}), {}), 0x1p62);
  EXPECT_EQ(at(ops::prod(x, {}), {}), 0);
  EXPECT_EQ(at(ops::cumsum(x, 0), {1}), -0x1p63);
}

TEST(Reductions, Scan) {
  for (const DType dtype : kSomeDTypes) {
    for_each_axis(dtype, [](const Tensor& x, int axis) {
      const Tensor totals = ops::cumsum(x, axis);
      expect_values(totals, x.shape(), [&](const Dims& p) {
        return at(x, p) + (p[axis] > 0 ? at(totals, moved(p, axis, p[axis] - 1)) : 0);
      });
    });
  }
}

TEST(Reductions, Softmax) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for_each_axis(dtype, [](const Tensor& x, int axis) {
      const Tensor totals = sums_along(x, axis, [](double value) { return std::exp(value); });
      const auto log_total = [&](const Dims& p) { return std::log(at(totals, moved(p, axis, 0))); };
      expect_values(ops::logsumexp(x, {axis}, true), totals.shape(), log_total, 1e-6);
      expect_values(ops::log_softmax(x, axis), x.shape(), [&](const Dims& p) { return at(x, p) - log_total(p); }, 1e-6);
      expect_values(
          ops::softmax(x, axis), x.shape(), [&](const Dims& p) { return std::exp(at(x, p) - log_total(p)); }, 1e-6);
    });
  }
}

TEST(Reductions, Normalize) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for_each_axis(dtype, [](const Tensor& x, int axis) {
      const int size = x.dim(axis);
      const Tensor means = sums_along(x, axis, [&](double value) { return value / size; });
      const Tensor squares = sums_along(x, axis, [&](double value) { return value * value / size; });
      const auto variance = [&](const Dims& p) { return at(squares, p) - at(means, p) * at(means, p); };
      expect_values(ops::variance(x, {axis}, true, 0), means.shape(), variance, 1e-5);
      if (axis == 0) return;
      const Tensor weight = whole_numbers({size}, x.dtype());
      expect_values(
          ops::layer_norm(x, {size}, weight, weight, 0.5), x.shape(),
          [&](const Dims& p) {
            return ((at(x, p) - at(means, {p[0], 0})) / std::sqrt(variance({p[0], 0}) + 0.5) + 1) * at(weight, {p[1]});
          },
          1e-5);
      expect_values(
          ops::rms_norm(x, {size}, {}, 0.5), x.shape(),
          [&](const Dims& p) { return at(x, p) / std::sqrt(at(squares, {p[0], 0}) + 0.5); }, 1e-5);
    });
  }
}

}  // namespace fourlane::test
