#include "kernels/gemm/pack.h"

#include <algorithm>

#include "kernels/convert.h"
#include "kernels/copy.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;

/// From a source whose rows are contiguous.
void pack_whole_panels(float* panels, const float* source, ptrdiff_t stride, int depth, int panel_count) {
  // Eight rows at a time: they fit one set of the L1 cache, even where the stride puts them all in the same.
  constexpr int kBand = 8;
  for (int first = 0; first < depth; first += kBand) {
    const int rows = std::min(kBand, depth - first);
    for (int panel = 0; panel < panel_count; ++panel) {
      const float* from = source + first * stride + panel * kPanelWidth;
      float* to = panels + (panel * depth + first) * kPanelWidth;
      for (int row = 0; row < rows; ++row, from += stride, to += kPanelWidth) {
        simd::store(to, simd::load(from));
        simd::store(to + kLanes, simd::load(from + kLanes));
      }
    }
  }
}

}  // namespace

void pack_rows(void* target, ptrdiff_t stride, const Matrix& source, int rows, int columns) {
  if (source.column_stride != 1 && source.transposed().has_float_rows()) {
    transpose(static_cast<float*>(target), stride, source.floats(), source.column_stride, columns, rows);
    return;
  }
  const DType dtype = source.dtype == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Converter convert = converter(dtype, source.dtype);
  if (source.column_stride == 1 || columns >= rows) {
    for (int row = 0; row < rows; ++row) {
      convert(advance(target, dtype, row * stride), 1, source.from(row, 0).data, static_cast<int>(source.column_stride),
              columns);
    }
    return;
  }
  for (int column = 0; column < columns; ++column) {
    convert(advance(target, dtype, column), static_cast<int>(stride), source.from(0, column).data,
            static_cast<int>(source.row_stride), rows);
  }
}

void pack_panels(float* panels, const Matrix& source, int depth, int columns) {
  const int lanes = source.dtype == DType::kFloat64 ? 2 : 1;  // Of each element.
  const int panel_columns = kPanelWidth / lanes;
  int column = 0;
  if (source.has_float_rows() || (lanes == 2 && source.column_stride == 1)) {
    pack_whole_panels(panels, source.floats(), source.row_stride * lanes, depth, columns / panel_columns);
    column = columns - columns % panel_columns;
  }
  for (; column < columns; column += panel_columns) {
    float* panel = panels + column * lanes * depth;
    const int width = std::min(panel_columns, columns - column);
    if (width < panel_columns) {
      for (int at = 0; at < depth * kPanelWidth; at += kLanes) simd::store(panel + at, F32x4{});
    }
    pack_rows(panel, panel_columns, source.from(0, column), depth, width);
  }
}

}  // namespace fourlane::kernels
