#include <gtest/gtest.h>

#include <algorithm>
#include <climits>

#include "ops/tensors/copy.h"
#include "ops/tensors/ranges.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"
#include "support.h"

namespace fourlane::test {

TEST(Copy, CastsBetweenAllDTypesAndLayouts) {
  for (int from = 0; from < kPlainDTypeCount; ++from) {
    for (const Tensor& x : in_each_layout(whole_numbers({2, 131}, static_cast<DType>(from), 0, 9))) {
      for (int to = 0; to < kPlainDTypeCount; ++to) {
        expect_values(ops::contiguous_as(x, static_cast<DType>(to)), x.shape(),
                      [&](const Dims& p) { return to == 0 ? std::min(at(x, p), 1.0) : at(x, p); });
      }
    }
  }
}

TEST(Copy, TransposesAtEveryEdge) {
  for (const int size : kEdgeSizes) {
    for (const int other : {1, 4, 7}) {
      const Tensor x = whole_numbers({size, other});
      const Tensor turned = ops::clone(ops::transpose(x, 0, 1));
      expect_values(turned, {other, size}, [&](const Dims& p) { return at(x, {p[1], p[0]}); });
      expect_same(ops::clone(ops::transpose(turned, 0, 1)), x);
    }
  }
}

TEST(Copy, PacksAndUnpacks) {
  for (const int size : kEdgeSizes) {
    const Tensor x = whole_numbers({size}, DType::kInt8, 0, 1);
    for (const DType packed : {DType::kInt4, DType::kUint4, DType::kTernary})
      expect_same(ops::widened(ops::to(x, packed)), x);
  }
}

TEST(Views, ReshapeKeepsRowMajorOrder) {
  for (const Tensor& x : in_each_layout(ops::arange(0, 24, 1, DType::kInt32).view(Layout::contiguous({2, 3, 4})))) {
    for (const Shape& shape : {Shape{24}, Shape{6, 4}, Shape{2, 1, 3, 2, 2, 1}, Shape{4, 6}, Shape{1, 2, 12}}) {
      const Dims strides = Layout::contiguous(shape).strides;
      expect_values(ops::reshape(x, shape), shape, [&](const Dims& p) {
        return sum_over(p.size(), [&](int axis) { return p[axis] * strides[axis]; });
      });
    }
    EXPECT_EQ(ops::reshape(x, {2, 3, 1, 2, 2}).storage().get(), x.storage().get());
  }
}

TEST(Views, ExtremeArgumentsDoNotOverflow) {
  const Tensor x = whole_numbers({3, 4});
  for (const int extreme : {INT_MIN, INT_MAX}) {
    EXPECT_EQ(ops::diagonal(x, extreme, 0, 1).size(), 0);
    expect_same(extreme > 0 ? ops::tril(x, extreme) : ops::triu(x, extreme), x);
    expect_same(ops::roll(x, {extreme}, {1}), ops::roll(x, {extreme > 0 ? 3 : 0}, {1}));
    EXPECT_STRNE(refusal_of([&] { ops::narrow(x, 0, extreme, extreme); }), "");
    EXPECT_STRNE(refusal_of([&] { ops::reshape(x, {extreme, extreme, -1}); }), "");
    EXPECT_STRNE(refusal_of([&] { ops::tile(x, {extreme, extreme}); }), "");
    for (const ops::PadMode mode : {ops::PadMode::kConstant, ops::PadMode::kReplicate, ops::PadMode::kCircular}) {
      EXPECT_STRNE(refusal_of([&] { ops::pad(x, {extreme}, {extreme}, mode); }), "");
    }
  }
  EXPECT_EQ(ops::split(x, INT_MAX, 1).size(), 1U);
  EXPECT_EQ(ops::chunk(x, INT_MAX, 1).size(), 4U);
}

TEST(Rearrange, MovesElements) {
  for (const DType dtype : kSomeDTypes) {
    for (const Tensor& x : in_each_layout(whole_numbers({3, 5}, dtype))) {
      expect_values(ops::cat({x, x}, 1), {3, 10}, [&](const Dims& p) { return at(x, {p[0], p[1] % 5}); });
      expect_values(ops::tile(x, {2, 2, 3}), {2, 6, 15}, [&](const Dims& p) { return at(x, {p[1] % 3, p[2] % 5}); });
      expect_values(ops::flip(x, {0, 1}), {3, 5}, [&](const Dims& p) { return at(x, {2 - p[0], 4 - p[1]}); });
      expect_values(ops::roll(x, {-7}, {1}), {3, 5}, [&](const Dims& p) { return at(x, {p[0], (p[1] + 7) % 5}); });
      expect_values(ops::tril(x, 1), {3, 5}, [&](const Dims& p) { return p[1] <= p[0] + 1 ? at(x, p) : 0; });
      expect_values(ops::diagonal(x, 3, 0, 1), {2}, [&](const Dims& p) { return at(x, {p[0], p[0] + 3}); });
      expect_values(ops::pad(x, {2}, {-1}, ops::PadMode::kConstant, Tensor::number(9)), {3, 6},
                    [&](const Dims& p) { return p[1] < 2 ? 9 : at(x, {p[0], p[1] - 2}); });
      expect_values(ops::pad(x, {4}, {0}, ops::PadMode::kReflect), {3, 9},
                    [&](const Dims& p) { return at(x, {p[0], std::abs(p[1] - 4)}); });
    }
  }
}

TEST(Ranges, CrossTheirTiles) {
  for (const int size : kEdgeSizes) {
    expect_values(ops::arange(1, 1 + 2 * size, 2, DType::kInt16), {size}, [](const Dims& p) { return 1 + 2 * p[0]; });
    expect_values(ops::linspace(0, size, size + 1, DType::kFloat32), {size + 1}, [](const Dims& p) { return p[0]; });
  }
  expect_values(ops::eye(5, DType::kBool), {5, 5}, [](const Dims& p) { return p[0] == p[1] ? 1 : 0; });
  EXPECT_STREQ(refusal_of([] { ops::arange(0, 200, 1, DType::kInt8); }), "int8 cannot hold 128 exactly");
}

}  // namespace fourlane::test
