#include <array>
#include <numbers>

#include "autograd/formula.h"
#include "autograd/rules.h"
#include "core/elementwise_reads.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {
namespace {

using enum Elementwise;
using namespace variables;
using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

consteval Formula of(Elementwise op, const Formula& first, const Formula& second = {}) { return {op, first, second}; }

/// The gradient of a * sigmoid(gate), which SiLU and the approximations of GELU all are.
consteval Formula gated(const Formula& gate, const Formula& gate_slope) {
  const Formula open = of(kSigmoid, gate);
  return g * open * (1 + a * (1 - open) * gate_slope);
}

/// (1 + tanh(u)) / 2 is sigmoid(2u).
consteval Formula gelu_by_tanh(double scale) {
  constexpr double kCubic = 0.044715;
  return gated(a * (2 * scale + 2 * scale * kCubic * (a * a)), 2 * scale + 6 * scale * kCubic * (a * a));
}

consteval Formula mish() {
  const Formula gate = of(kTanh, of(kLog1p, of(kExp, a)));
  return g * (gate + a * of(kSigmoid, a) * (1 - gate * gate));
}

consteval Formula over_squared_radius(const Formula& numerator) {
  const Formula squared = a * a + b * b;
  return where(equal(squared, 0), 0, numerator / where(equal(squared, 0), 1, squared));
}

/// For maximum and minimum: a tie shares the gradient.
consteval Formula unless_beaten(const Formula& beaten) { return where(beaten, 0, where(equal(a, b), g * 0.5, g)); }

struct Rule {
  Elementwise op;
  /// The gradients of the operands `a`, `b` and `c`, from that of the result, `g`, and the result itself, `y`.
  std::array<Formula, kernels::kMaxOperands> gradients;
};

// Where an op has no slope (at a kink, a tie or a pole), these choose as PyTorch does. An inner `where`
// keeps the branch that is not taken finite, or its derivative would be zero times infinity.
// clang-format off
constexpr auto kRules = std::to_array<Rule>({
    {kAbs, {g * of(kSign, a)}},
    {kNeg, {-g}},
    {kSqrt, {g / (2 * y)}},
    {kRsqrt, {-0.5 * g * (y * y * y)}},
    {kSquare, {g * (2 * a)}},
    {kReciprocal, {-g * (y * y)}},
    {kExp, {g * y}},
    {kExpm1, {g * (y + 1)}},
    {kLog, {g / a}},
    {kLog1p, {g / (a + 1)}},
    {kLog2, {g / (a * std::numbers::ln2)}},
    {kLog10, {g / (a * std::numbers::ln10)}},
    {kSin, {g * of(kCos, a)}},
    {kCos, {-g * of(kSin, a)}},
    {kTan, {g * (1 + y * y)}},
    {kAsin, {g * of(kRsqrt, 1 - a * a)}},
    {kAcos, {-g * of(kRsqrt, 1 - a * a)}},
    {kAtan, {g / (1 + a * a)}},
    {kSinh, {g * of(kCosh, a)}},
    {kCosh, {g * of(kSinh, a)}},
    {kTanh, {g * (1 - y * y)}},
    {kAsinh, {g / of(kHypot, a, 1)}},
    {kAcosh, {g * of(kRsqrt, a * a - 1)}},
    {kAtanh, {g / (1 - a * a)}},
    {kErfc, {g * (-2 * inv_sqrtpi) * of(kExp, -(a * a))}},
    {kLgamma, {g * of(kDigamma, a)}},
    {kDigamma, {g * of(kTrigamma, a)}},
    {kErf, {g * (2 * inv_sqrtpi) * of(kExp, -(a * a))}},
    {kReplaceNaN, {where(of(kIsNaN, a), 0, g)}},
    {kReplaceInf, {where(of(kIsInf, a), 0, g)}},

    {kRelu, {where(y <= 0, 0, g)}},
    {kPrelu, {g * of(kPreluBack, a, b), where(a > 0, 0, g * a)}},
    {kElu, {where(a <= 0, g * b * of(kExp, where(a < 0, a, 0)), g)}},
    {kSigmoid, {g * (1 - y) * y}},
    {kHardsigmoid, {where(of(kAbs, a) < 3, g / 6, 0)}},
    {kHardswish, {where(a <= -3, 0, where(a < 3, g * (a / 3 + 0.5), g))}},
    {kSilu, {gated(a, 1)}},
    {kGelu, {g * (0.5 + 0.5 * of(kErf, a * (1 / sqrt2)) + a * (inv_sqrtpi / sqrt2) * of(kExp, -0.5 * a * a))}},
    {kGeluTanh, {gelu_by_tanh(sqrt2 * inv_sqrtpi)}},
    {kGeluQuick, {gated(1.702 * a, 1.702)}},
    {kGeluFast, {gelu_by_tanh(0.7978845608)}},
    {kSoftplus, {where(a * b > c, g, g * of(kSigmoid, a * b))}},
    {kMish, {mish()}},

    {kAdd, {g, g}},
    {kSub, {g, -g}},
    {kMul, {g * b, g * a}},
    {kDiv, {g / b, -g * (a / b / b)}},
    {kRemainder, {g, -g * of(kFloorDivide, a, b)}},
    {kFmod, {g, -g * of(kTrunc, a / b)}},
    {kPow, {where(equal(b, 0), 0, g * (b * of(kPow, a, where(equal(b, 0), 0, b - 1)))),
            g * where(equal(a, 0) & (b >= 0), 0, y * of(kLog, a))}},
    {kAtan2, {over_squared_radius(g * b), over_squared_radius(-g * a)}},
    {kHypot, {g * (a / of(kHypot, a, b)), g * (b / of(kHypot, a, b))}},
    {kCopysign, {g * of(kSign, a) * of(kCopysign, 1, b), 0}},
    {kMaximum, {unless_beaten(a < b), unless_beaten(b < a)}},
    {kMinimum, {unless_beaten(a > b), unless_beaten(b > a)}},
    {kLogaddexp, {g * of(kSigmoid, a - b), g * of(kSigmoid, b - a)}},
    {kWhere, {0, where(a, g, 0), where(a, 0, g)}},
    {kClamp, {where((a >= b) & (a <= c), g, 0), where((a < b) & (b < c), g, 0), where((a > c) | (c < b), g, 0)}},
    {kLerp, {g * (1 - c), g * c, g * (b - a)}},
    {kMaskedFill, {where(b, 0, g), 0, where(b, g, 0)}},

    {kPickMax, {where(a < b, 0, g), where(a < b, g, 0)}},
    {kPickMin, {where(a < b, g, 0), where(a < b, 0, g)}},
    {kClip, {g * of(kBump, a, b), g * (1 - of(kBump, a, b)) * of(kSign, a)}},
    {kPositive, {g * of(kReluBack, a)}},
    {kPreluBack, {0, where(a > 0, 0, g)}},
});
// clang-format on

consteval bool reads_only_what_is_saved() {
  for (const Rule& rule : kRules) {
    for (int operand = 0; operand < kernels::kMaxOperands; ++operand) {
      const unsigned slots = rule.gradients[operand].slots() >> (kGradSlot + 1);
      if ((slots & ~elementwise_reads(rule.op, operand)) != 0) return false;
    }
  }
  return true;
}
static_assert(reads_only_what_is_saved(), "a formula uses a value that core/elementwise_reads.h leaves out");

/// Their gradient is zero, as is that of every test, which `Ops` records because its result is a float.
constexpr std::array kStepFunctions{kSign,      kFloor,       kCeil,        kRound, kTrunc,
                                    kRoundAway, kFloorDivide, kTruncDivide, kBump,  kReluBack};

const Formula& formula_for(Elementwise op, int operand) {
  static constexpr Formula kZero = 0;
  if (kernels::row_of(op).typing == kernels::Typing::kTest) return kZero;
  for (const Elementwise flat : kStepFunctions) {
    if (flat == op) return kZero;
  }
  for (const Rule& rule : kRules) {
    if (rule.op == op && rule.gradients[operand].defined()) return rule.gradients[operand];
  }
  fail(ErrorKind::kGrad, "{} has no gradient for its operand {}", kernels::row_of(op).name, operand);
}

}  // namespace

void pass_back(const saved::Apply& op, const Step& step) {
  const int condition = op.op == kWhere ? 0 : (op.op == kMaskedFill ? 1 : -1);
  const auto value_of = [&](int slot) {
    if (slot == kGradSlot) return step.grad;
    const int operand = slot - 1;
    // The cast keeps a number, which is saved as float64, from widening the arithmetic.
    return ops::to(slot == kOutputSlot ? step.output() : step.input(operand),
                   operand == condition ? DType::kBool : step.grad.dtype());
  };
  for (int operand = 0; operand < step.input_count(); ++operand) {
    if (!step.needs(operand)) continue;
    const Tensor gradient = formula_for(op.op, operand).evaluate(value_of);
    step.give(operand, gradient.is_number() ? ops::zeros(step.input_shape(operand), step.grad.dtype()) : gradient);
  }
}

}  // namespace fourlane::autograd
