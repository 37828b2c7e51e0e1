#pragma once

#include <span>

#include "core/tensor.h"
#include "kernels/elementwise/table.h"

namespace fourlane::ops {

/// What promotion looks at in an operand.
struct Operand {
  DType dtype = DType::kFloat32;  ///< Never a packed one.
  Shape shape;
  const Tensor* number = nullptr;  ///< Set if it is a JavaScript value.
};

struct Signature {
  DType common;  ///< The operands are cast to it.
  DType result;
};

/// The dtypes of an elementwise op, by PyTorch's rules. Throws for operands that it does not take.
Signature signature_of(Elementwise op, std::span<const Operand> operands);

}  // namespace fourlane::ops
