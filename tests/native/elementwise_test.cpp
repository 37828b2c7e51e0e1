#include "ops/elementwise/elementwise.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"
#include "support.h"

namespace fourlane::test {
namespace {

struct Meaning {
  Elementwise op;
  double (*formula)(double, double);
};

constexpr std::array<Meaning, 12> kMeanings{{
    {Elementwise::kAdd, [](double a, double b) { return a + b; }},
    {Elementwise::kMul, [](double a, double b) { return a * b; }},
    {Elementwise::kDiv, [](double a, double b) { return a / b; }},
    {Elementwise::kMaximum, [](double a, double b) { return std::max(a, b); }},
    {Elementwise::kRemainder, [](double a, double b) { return a - std::floor(a / b) * b; }},
    {Elementwise::kPow, [](double a, double b) { return std::pow(a, b); }},
    {Elementwise::kLt, [](double a, double b) { return a < b ? 1.0 : 0.0; }},
    {Elementwise::kExp, [](double a, double) { return std::exp(a); }},
    {Elementwise::kLog, [](double a, double) { return std::log(a); }},
    {Elementwise::kSin, [](double a, double) { return std::sin(a); }},
    {Elementwise::kTanh, [](double a, double) { return std::tanh(a); }},
    {Elementwise::kErf, [](double a, double) { return std::erf(a); }},
}};

Tensor apply_to_first(Elementwise op, const Tensor& a, const Tensor& b, const Tensor& c) {
  const int arity = kernels::row_of(op).arity;
  return arity == 1 ? ops::apply(op, a) : arity == 2 ? ops::apply(op, a, b) : ops::apply(op, a, b, c);
}

void expect_meaning(const Meaning& meaning, const Tensor& a, const Tensor& b) {
  SCOPED_TRACE(kernels::row_of(meaning.op).name);
  expect_values(
      apply_to_first(meaning.op, a, b, b), a.shape(),
      [&](const Dims& p) { return meaning.formula(at(a, p), at(b, {p[0] % b.dim(0), p[1] % b.dim(1)})); },
      is_half(a.dtype()) ? 1e-3 : 1e-6);
}

// The values at which arithmetic overflows, traps or leaves a polynomial's range.
Tensor extremes(DType dtype) {
  const auto least = static_cast<double>(traits(dtype).min);
  const auto most = static_cast<double>(traits(dtype).max);
  const std::array<double, 7> floats{NAN, INFINITY, -INFINITY, 3e38, -1e10, 1e-45, -0.0};
  const std::array<double, 7> integers{least, most, -1, 1, 2, 64, least + 1};
  return tabulate({7}, dtype, [&](const Dims& p) { return (is_float(dtype) ? floats : integers)[p[0]]; });
}

}  // namespace

TEST(Elementwise, CoversEveryEdgeAndBroadcast) {
  for (const int size : kEdgeSizes) {
    for (const Tensor& a : in_each_layout(whole_numbers({2, size}))) {
      for (const Shape& shape : {Shape{2, size}, Shape{1, size}, Shape{2, 1}, Shape{1, 1}}) {
        expect_meaning(kMeanings[0], a, whole_numbers(shape, DType::kFloat32, 1, 3));
      }
    }
  }
}

TEST(Elementwise, ComputesInEveryDType) {
  for (const DType dtype : kSomeDTypes) {
    for (const Meaning& meaning : kMeanings)
      expect_meaning(meaning, whole_numbers({3, 11}, dtype), whole_numbers({1, 11}, dtype, 1, 3));
  }
}

// The sanitizer is the main judge here.
#define FOURLANE_NAME(functor, name, ...) name,
constexpr int kElementwiseCount = std::array{FOURLANE_ELEMENTWISE_OPS(FOURLANE_NAME)}.size();
#undef FOURLANE_NAME

TEST(Elementwise, GivesAnExtremeValueTheSameResultInEveryLane) {
  for (int code = 0; code < kElementwiseCount; ++code) {
    const auto op = static_cast<Elementwise>(code);
    SCOPED_TRACE(kernels::row_of(op).name);
    for (const DType dtype : kSomeDTypes) {
      const Tensor a = ops::expand(extremes(dtype), {7, 7});
      const Tensor b = ops::transpose(a, 0, 1);
      Tensor result;
      if (*refusal_of([&] { result = apply_to_first(op, a, b, a); }) != '\0') continue;
      expect_same(ops::transpose(apply_to_first(op, b, a, b), 0, 1), result);
    }
  }
}

TEST(Elementwise, FusesAtEveryEdge) {
  const std::array<ops::FusedOp, 2> steps{{{Elementwise::kMul, false, {0, 1}}, {Elementwise::kSub, false, {2, 0}}}};
  const Tensor b = whole_numbers({2, 1}, DType::kInt8);
  for (const int size : kEdgeSizes) {
    for (const Tensor& a : in_each_layout(whole_numbers({2, size}))) {
      expect_values(ops::apply_fused(steps, std::array<TensorRef, 2>{a, b}), a.shape(),
                    [&](const Dims& p) { return at(a, p) * at(b, {p[0], 0}) - at(a, p); });
    }
  }
}

}  // namespace fourlane::test
