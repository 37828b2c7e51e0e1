#include <gtest/gtest.h>

#include <climits>
#include <cmath>

#include "autograd/leaf.h"
#include "backward.h"
#include "ops/elementwise/elementwise.h"
#include "ops/networks/attention.h"
#include "ops/networks/channels.h"
#include "ops/networks/layer_norm.h"
#include "ops/networks/losses.h"
#include "ops/reductions/reduce.h"
#include "ops/spatial/conv_adjoints.h"
#include "ops/spatial/conv_variants.h"
#include "ops/spatial/interpolate.h"
#include "ops/spatial/pooling.h"
#include "ops/tensors/copy.h"
#include "support.h"

namespace fourlane::test {
namespace {

// The same along the height and the width.
struct Geometry {
  int kernel;
  int stride;
  int padding;
  int dilation;

  [[nodiscard]] int windows(int size) const { return (size + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1; }
  [[nodiscard]] int source(int window, int tap) const { return window * stride - padding + tap * dilation; }

  // What the `tap`-th element of the window at `place` reads from `channel`.
  [[nodiscard]] double read(const Tensor& x, const Dims& place, int channel, int tap, double outside) const {
    const int row = source(place[2], tap / kernel);
    const int column = source(place[3], tap % kernel);
    if (row < 0 || row >= x.dim(2) || column < 0 || column >= x.dim(3)) return outside;
    return at(x, {place[0], channel, row, column});
  }
};

constexpr std::array<Geometry, 6> kGeometries{
    {{1, 1, 0, 1}, {3, 1, 1, 1}, {3, 2, 1, 1}, {2, 2, 0, 1}, {3, 3, 1, 1}, {2, 1, 1, 3}}};

void expect_convolution(const Tensor& x, int outputs, int groups, const Geometry& g) {
  const int depth = x.dim(1) / groups;
  const int taps = g.kernel * g.kernel;
  const Tensor weight = whole_numbers({outputs, depth, g.kernel, g.kernel}, x.dtype(), -1, 1);
  const Tensor bias = whole_numbers({outputs}, x.dtype());
  expect_values(
      ops::convolve(2, x, weight, bias, {g.stride}, Dims{g.padding}, {g.dilation}, groups),
      {x.dim(0), outputs, g.windows(x.dim(2)), g.windows(x.dim(3))},
      [&](const Dims& p) {
        return at(bias, {p[1]}) + sum_over(depth * taps, [&](int i) {
                 return g.read(x, p, p[1] / (outputs / groups) * depth + i / taps, i % taps, 0) *
                        at(weight, {p[1], i / taps, i % taps / g.kernel, i % g.kernel});
               });
      },
      1e-4);
}

using Inputs = std::vector<Tensor>;

// float64 is composed from plain ops, and so checks the float32 kernels.
void expect_gradients_as_in_float64(const Inputs& inputs, FunctionRef<Tensor(const Inputs&)> forward) {
  const auto gradients_in = [&](DType dtype) {
    Inputs leaves;
    for (const Tensor& input : inputs)
      autograd::set_requires_grad(leaves.emplace_back(ops::to(input.detached(), dtype)), true);
    const Tensor output = forward(leaves);
    autograd::backward(ops::sum(output * output, {}));
    for (Tensor& leaf : leaves) leaf = autograd::gradient_of(leaf);
    return leaves;
  };
  const Inputs actual = gradients_in(DType::kFloat32);
  const Inputs expected = gradients_in(DType::kFloat64);
  for (size_t i = 0; i < inputs.size(); ++i) {
    expect_values(actual[i], inputs[i].shape(), [&](const Dims& p) { return at(expected[i], p); }, 2e-3);
  }
}

}  // namespace

TEST(Networks, Convolve) {
  for (const Geometry& geometry : kGeometries) {
    for (const int width : {2, 5, 18}) {
      const Tensor x = whole_numbers({2, 2, 3, width});
      expect_convolution(x, 7, 1, geometry);
      expect_convolution(x, 2, 2, geometry);
      expect_convolution(x, 4, 2, geometry);
    }
    expect_convolution(whole_numbers({1, 2, 3, 5}, DType::kFloat64), 3, 1, geometry);
  }
  // Enough channels and pixels for the Winograd kernel, with partial tiles.
  expect_convolution(whole_numbers({1, 17, 9, 11}), 17, 1, kGeometries[1]);
}

TEST(Networks, ConvolveTransposed) {
  const Tensor x = whole_numbers({1, 2, 3, 5});
  for (const Geometry& g : kGeometries) {
    const Tensor weight = whole_numbers({2, 3, g.kernel, g.kernel});
    const Shape shape{1, 3, g.source(2, g.kernel - 1) - g.padding + 1, g.source(4, g.kernel - 1) - g.padding + 1};
    expect_values(
        ops::conv_transpose2d(x, weight, {}, {g.stride}, {g.padding}, {0}, {g.dilation}, 1), shape,
        [&](const Dims& p) {
          return sum_over(g.kernel * g.kernel, [&](int tap) {
            return sum_over(x.size(), [&](int i) {
              const Dims from{0, i / 15, i / 5 % 3, i % 5};
              const bool lands = g.source(from[2], tap / g.kernel) == p[2] && g.source(from[3], tap % g.kernel) == p[3];
              return lands ? at(x, from) * at(weight, {from[1], p[1], tap / g.kernel, tap % g.kernel}) : 0;
            });
          });
        },
        1e-5);
  }
}

TEST(Networks, AdjointsOfConvolution) {
  const auto dot = [](const Tensor& a, const Tensor& b) { return ops::item(ops::sum(a * b, {})); };
  for (const Geometry& g : kGeometries) {
    for (const int width : {2, 5, 18}) {
      for (const int groups : {1, 2}) {
        for (const Tensor& x : in_each_layout(whole_numbers({2, 2, 3, width}))) {
          const saved::Conv2d op{{g.stride, g.stride}, {g.padding, g.padding}, {g.dilation, g.dilation}, groups};
          const Tensor weight = whole_numbers({2, 2 / groups, g.kernel, g.kernel});
          const Tensor y = ops::convolve(2, x, weight, {}, op.stride, op.padding, op.dilation, groups);
          EXPECT_EQ(dot(ops::correlate_outputs(y, x, weight.shape(), op), weight), dot(y, y));
          EXPECT_EQ(dot(ops::spread_outputs(y, weight, {}, x.shape(), op), x), dot(y, y));
        }
      }
    }
  }
}

TEST(Networks, AttentionGradients) {
  for (const bool causal : {false, true}) {
    for (const auto& [queries, keys, size] : {std::array{1, 1, 1}, {9, 4, 17}, {67, 125, 3}}) {
      expect_gradients_as_in_float64({whole_numbers({2, queries, size}), whole_numbers({1, keys, size}),
                                      whole_numbers({2, keys, 5}), whole_numbers({queries, keys})},
                                     [&](const Inputs& x) {
                                       Random random = Random::seeded(7);
                                       return ops::attention(x[0], x[1], x[2], x[3], causal, 0.125, causal ? 0.25 : 0,
                                                             random);
                                     });
    }
  }
}

TEST(Networks, NormGradients) {
  for (const int size : kEdgeSizes) {
    expect_gradients_as_in_float64({whole_numbers({35, size}), whole_numbers({size})}, [&](const Inputs& x) {
      return ops::layer_norm(x[0], {size}, x[1], {}, 0.5) + ops::rms_norm(x[0], {size}, {}, 0.5);
    });
  }
}

TEST(Networks, PoolGradients) {
  for (const Geometry& g : kGeometries) {
    expect_gradients_as_in_float64({whole_numbers({2, 5, 19})}, [&](const Inputs& x) {
      return ops::max_pool2d(x[0], {g.kernel}, {g.stride}, {g.padding}, {g.dilation}, true);
    });
  }
}

TEST(Networks, Pool) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for (const Geometry& g : kGeometries) {
      for (const int width : {2, 5, 8, 9, 35}) {
        const Tensor x = whole_numbers({1, 2, width == 5 ? 40 : 3, width}, dtype, -99, 99);
        const Shape shape{1, 2, g.windows(x.dim(2)), g.windows(width)};
        const int taps = g.kernel * g.kernel;
        expect_values(ops::max_pool2d(x, {g.kernel}, {g.stride}, {g.padding}, {g.dilation}, false), shape,
                      [&](const Dims& p) {
                        double greatest = -INFINITY;
                        for (int tap = 0; tap < taps; ++tap)
                          greatest = std::max(greatest, g.read(x, p, p[1], tap, -INFINITY));
                        return greatest;
                      });
        if (g.dilation > 1) continue;
        expect_values(
            ops::avg_pool2d(x, {g.kernel}, {g.stride}, {g.padding}, false, true, {}), shape,
            [&](const Dims& p) { return sum_over(taps, [&](int tap) { return g.read(x, p, p[1], tap, 0); }) / taps; },
            1e-5);
      }
    }
  }
}

TEST(Networks, PoolWithExtremeWindows) {
  const Tensor x = tabulate({1, 2, 2}, DType::kFloat32, [](const Dims& p) { return 2 * p[1] + p[2]; });
  expect_values(ops::max_pool2d(x, {INT_MAX}, {INT_MAX}, {INT_MAX / 2}, {1}, true), {1, 1, 1},
                [](const Dims&) { return 3; });
  expect_values(ops::max_pool2d(x, {1}, {INT_MAX}, {0}, {INT_MAX}, true), {1, 1, 1}, [](const Dims&) { return 0; });
  expect_values(ops::avg_pool2d(x, {INT_MAX}, {}, {INT_MAX / 2}, false, false, {}), {1, 1, 1},
                [](const Dims&) { return 1.5; });
}

TEST(Networks, Interpolate) {
  for (const int width : {1, 2, 5, 37}) {
    const Tensor ramp = tabulate({1, 2, 3, width}, DType::kFloat32, [](const Dims& p) { return p[2] + p[3]; });
    const Tensor flat = whole_numbers(ramp.shape(), DType::kFloat32, 3, 3);
    for (const Dims& size : {Dims{2, 2}, Dims{35, 9}}) {
      const Shape shape = Shape{1, 2}.then(size);
      expect_values(
          ops::interpolate(ramp, size, {}, ops::Interpolation::kBilinear, true, false), shape,
          [&](const Dims& p) { return p[2] * 2.0 / (size[0] - 1) + p[3] * (width - 1.0) / (size[1] - 1); }, 1e-5);
      for (const bool antialias : {false, true}) {
        expect_values(
            ops::interpolate(flat, size, {}, ops::Interpolation::kBicubic, false, antialias), shape,
            [](const Dims&) { return 3; }, 1e-5);
      }
      expect_values(ops::adaptive_avg_pool2d(flat, size), shape, [](const Dims&) { return 3; }, 1e-5);
    }
  }
}

TEST(Networks, BatchNormAndLoss) {
  const Tensor mean = whole_numbers({3});
  const Tensor variance = whole_numbers({3}, DType::kFloat32, 1, 4);
  const Tensor target = whole_numbers({2, 5}, DType::kInt32, 0, 2);
  for (const Tensor& x : in_each_layout(whole_numbers({2, 3, 5}))) {
    expect_values(
        ops::batch_norm(x, mean, variance, {}, {}, 0), x.shape(),
        [&](const Dims& p) { return (at(x, p) - at(mean, {p[1]})) / std::sqrt(at(variance, {p[1]})); }, 1e-6);
    expect_values(
        ops::cross_entropy(x, target, {}, 1, ops::Reduction::kNone, 0), target.shape(),
        [&](const Dims& p) {
          const int label = static_cast<int>(at(target, p));
          const double total = sum_over(3, [&](int i) { return std::exp(at(x, {p[0], i, p[1]})); });
          return label == 1 ? 0 : std::log(total) - at(x, {p[0], label, p[1]});
        },
        1e-6);
  }
}

}  // namespace fourlane::test
