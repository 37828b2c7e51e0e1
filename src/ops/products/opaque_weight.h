#pragma once

#include "base/ref.h"
#include "core/tensor.h"

namespace fourlane::ops {

/// A constant weight [out, in] that is no Tensor, as a graph node holds it.
class OpaqueWeight : public Counted {
 public:
  /// gradient [rows, out] @ weight, in float32 and in recorded ops: the gradient of the product's input.
  [[nodiscard]] virtual Tensor input_gradient(const Tensor& gradient) const = 0;
};

}  // namespace fourlane::ops
