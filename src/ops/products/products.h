#pragma once

#include <optional>

#include "base/function_ref.h"
#include "core/tensor.h"
#include "kernels/elementwise/table.h"
#include "kernels/gemm/epilogue.h"
#include "ops/products/opaque_weight.h"

namespace fourlane::ops {

/// A unary elementwise op that a product applies to its result, if any.
using Activation = std::optional<Elementwise>;

/// With 1-D operands and broadcast batches. The dtypes match, except that a half may meet float32.
Tensor matmul(const Tensor& a, const Tensor& b);

/// activation(input @ weightᵀ + bias + residual), in one pass. `bias` and `residual` are optional.
Tensor linear(const Tensor& input, const Tensor& weight, const Tensor& bias, Activation activation = {},
              const Tensor& residual = {});

/// Multiplies float32 `rows` [count, in] by a weight, into `output` [count, out]. Neither count is 0.
using WeightProduct = FunctionRef<void(const Tensor& rows, const kernels::Output& output)>;

/// `linear` for a constant weight [out, in] of another kind, sparse or quantized. `input` is float32. If gradients
/// are recorded, the bare product becomes a node that holds `weight`.
Tensor opaque_linear(const Tensor& input, const Ref<OpaqueWeight>& weight, const Shape& weight_shape,
                     WeightProduct product, const Tensor& bias, Activation activation, const Tensor& residual);

/// The dtype of a product. Throws unless both have it, or one is float32 and the other a half.
DType product_dtype(const Tensor& a, const Tensor& b);

/// The bias or residual of a product of `dtype`: broadcast to `shape`, contiguous and in the compute type.
Tensor addend(const Tensor& input, const Shape& shape, DType dtype, const char* name);

/// The float32 kernel of an activation, or null for none.
kernels::TileKernel activation_kernel(Activation activation);

/// The parts of an epilogue as separate ops, for where they cannot be fused. Without `other` or `activation`, each
/// gives `input` itself.
Tensor plus_optional(const Tensor& input, const Tensor& other);
Tensor activated(const Tensor& input, Activation activation);

}  // namespace fourlane::ops
