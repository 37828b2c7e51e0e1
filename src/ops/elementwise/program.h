#pragma once

#include <span>

#include "ops/elementwise/elementwise.h"

namespace fourlane::ops {

/// Plans a fused function, turns the ops that lead to its result into the driver's instructions, and runs them.
/// It records nothing.
Tensor run_fused(std::span<const FusedOp> function, std::span<const TensorRef> inputs);

}  // namespace fourlane::ops
