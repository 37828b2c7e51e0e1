#pragma once

#include <span>
#include <vector>

#include "kernels/elementwise/driver.h"
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/promotion.h"

// The first half of running a fused function: what each op computes, and which ops count. program.h is the second.
namespace fourlane::ops {

/// An input or an op's result, under the number that FusedOp gives it.
struct PlannedValue {
  Operand operand;  ///< Its dtype and shape.
  int uses = 0;     ///< By the ops that lead to the function's result.

  // Of an op's result alone.
  Elementwise op{};
  std::array<int, kernels::kMaxOperands> operands{};
  kernels::Instruction instruction{};  ///< Without its sources and its place in a chain.
};

/// Checks and types every op. The last value is the result.
std::vector<PlannedValue> plan_fused(std::span<const FusedOp> function, std::span<const TensorRef> inputs);

}  // namespace fourlane::ops
