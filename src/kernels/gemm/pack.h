#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace fourlane::kernels {

/// A panel is 8 columns of a matrix, stored depth by 8: the two vectors that a micro-kernel loads per step.
/// In float64 it is 4 columns.
inline constexpr int kPanelWidth = 8;

/// Elements with any strides.
struct Matrix {
  const void* data;
  DType dtype;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;

  /// The part that starts at this element.
  [[nodiscard]] Matrix from(ptrdiff_t row, ptrdiff_t column) const {
    return {advance(data, dtype, row * row_stride + column * column_stride), dtype, row_stride, column_stride};
  }
  [[nodiscard]] Matrix transposed() const { return {data, dtype, column_stride, row_stride}; }
  [[nodiscard]] const float* floats() const { return static_cast<const float*>(data); }
  /// Whether each row is a plain float32 array.
  [[nodiscard]] bool has_float_rows() const { return dtype == DType::kFloat32 && column_stride == 1; }
};

/// Copies `depth` rows of `columns` values into consecutive panels, and pads the last one with zeros.
void pack_panels(float* panels, const Matrix& source, int depth, int columns);

/// Copies a matrix into rows that are `stride` apart. All but float64 become float32.
void pack_rows(void* target, ptrdiff_t stride, const Matrix& source, int rows, int columns);

}  // namespace fourlane::kernels
