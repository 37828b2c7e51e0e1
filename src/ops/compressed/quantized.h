#pragma once

#include "kernels/quantized/format.h"
#include "ops/products/opaque_weight.h"
#include "ops/products/products.h"

namespace fourlane::ops {

using kernels::quantized::QuantizedFormat;

/// Weights in blocks along the last axis; the other axes count as rows. It is filled once, some rows at a time and in
/// order, and is immutable from then on.
class QuantizedTensor final : public OpaqueWeight {
 public:
  QuantizedTensor(const Shape& shape, QuantizedFormat format);

  /// The bytes of a row in GGUF's layout, padded to whole blocks.
  static int64_t row_bytes(QuantizedFormat format, int columns);

  /// Quantizes the rows of a float or packed tensor, whose last axis is this one's.
  void append_rows(const Tensor& dense);
  /// Takes whole rows in GGUF's layout, as a contiguous uint8 tensor.
  void append_bytes(const Tensor& bytes);
  /// Throws unless every row has been appended.
  void require_complete() const;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const kernels::quantized::Strips& strips() const { return strips_; }

  [[nodiscard]] Tensor to_dense() const;
  /// uint8 [rows, row_bytes], in GGUF's layout.
  [[nodiscard]] Tensor to_bytes() const;
  [[nodiscard]] Tensor input_gradient(const Tensor& gradient) const override;

 private:
  void require_room(int64_t rows) const;
  [[nodiscard]] Tensor dense_rows(int first, int count) const;

  Shape shape_;
  kernels::quantized::Strips strips_{};
  Allocation memory_;
  int filled_rows_ = 0;
};

Tensor quantized_linear(const Tensor& input, const Ref<QuantizedTensor>& weight, const Tensor& bias,
                        Activation activation, const Tensor& residual);

Tensor quantized_embedding(const Tensor& indices, const QuantizedTensor& weight);

}  // namespace fourlane::ops
