#include <array>
#include <cmath>

#include "autograd/formula.h"
#include "autograd/rules.h"
#include "ops/elementwise/elementwise.h"
#include "ops/products/products.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {
namespace {

using enum Elementwise;
using namespace variables;

/// The gradient of `rows`, given that of their Euclidean distances from `others` over those distances.
Tensor by_product(const Tensor& rows, const Tensor& others, const Tensor& ratios) {
  return rows * ops::sum(ratios, {-1}, true) - ops::matmul(ratios, others);
}

/// The gradient of one difference, from that of the distance that it is a part of. At 0 there is none, as in PyTorch.
Tensor slope(double p, const Tensor& grad, const Tensor& difference, const Tensor& distance) {
  static constexpr Formula kManhattan = g * Formula(kSign, a);
  static constexpr Formula kEuclid = where(equal(b, 0), 0, g * (a / b));
  static constexpr Formula kGreatest = where(equal(Formula(kAbs, a), b), g * Formula(kSign, a), 0);
  static constexpr Formula kAny = where(equal(a, 0), 0, g * Formula(kSign, a) * Formula(kPow, Formula(kAbs, a) / b, c));
  const Tensor exponent = Tensor::number(p - 1);
  return (p == 1          ? kManhattan
          : p == 2        ? kEuclid
          : std::isinf(p) ? kGreatest
                          : kAny)({grad, difference, distance, exponent});
}

}  // namespace

void pass_back(const saved::Cdist& op, const Step& step) {
  const Tensor distances = step.output();
  static constexpr Formula kRatio = where(equal(a, 0), 0, g / a);
  const Tensor weights = op.by_product ? kRatio({step.grad, distances}) : step.grad;
  for (int side = 0; side < 2; ++side) {
    if (!step.needs(side)) continue;
    const auto facing = [&](const Tensor& pairs) { return side == 0 ? pairs : ops::transpose(pairs, -1, -2); };
    const Tensor rows = ops::computable(step.input(side));
    const Tensor others = ops::computable(step.input(1 - side));
    if (op.p == 0) {
      step.give(side, ops::zeros(rows.shape(), rows.dtype()));
    } else if (op.by_product) {
      step.give(side, by_product(rows, others, facing(weights)));
    } else {
      const std::array operands{ops::unsqueeze(facing(weights), -1), ops::unsqueeze(rows, -2),
                                ops::unsqueeze(others, -3), ops::unsqueeze(facing(distances), -1)};
      step.give(side, ops::reduce_term(kernels::Reduction::kSum, {operands[0], operands[1], operands[2], operands[3]},
                                       {-2}, false, [&](auto x) { return slope(op.p, x[0], x[1] - x[2], x[3]); }));
    }
  }
}

}  // namespace fourlane::autograd
