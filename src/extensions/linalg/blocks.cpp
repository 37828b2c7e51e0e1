#include "extensions/linalg/blocks.h"

#include <array>
#include <cstdint>

#include "extensions/extension.h"

namespace fourlane::linalg {
namespace {

/// Below this many multiplications, a product takes less than the call to the core and its packing.
constexpr int64_t kLeastCoreProduct = 2048;

/// The columns that are substituted side by side, in registers.
constexpr int kStrip = 8;

template <int kWidth>
void substitute_strip(const Triangle& triangle, Rows x, int size) {
  for (int step = 0; step < size; ++step) {
    const int row = triangle.upper ? size - 1 - step : step;
    const int first = triangle.upper ? row + 1 : 0;
    std::array<double, kWidth> known{};
    for (int other = first; other < first + step; ++other) {
      const double factor = triangle.entries(row, other);
      for (int lane = 0; lane < kWidth; ++lane) known[lane] += factor * x[other][lane];
    }
    const double pivot = triangle.unit ? 1 : triangle.entries(row, row);
    for (int lane = 0; lane < kWidth; ++lane) x[row][lane] = (x[row][lane] - known[lane]) / pivot;
  }
}

}  // namespace

void add_product(int rows, int columns, int depth, double factor, Strided a, Strided b, Rows out) {
  if (columns > 1 && int64_t{rows} * columns * depth >= kLeastCoreProduct) {
    core_add_product(rows, columns, depth, factor, a.data, a.row_stride, a.column_stride, b.data, b.row_stride,
                     b.column_stride, out.data, out.stride);
    return;
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      double sum = 0;
      for (int step = 0; step < depth; ++step) sum += a(row, step) * b(step, column);
      out[row][column] += factor * sum;
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the size.
void substitute(const Triangle& triangle, Rows x, int size, int columns) {
  if (size <= kLeafSize) {
    int column = 0;
    for (; column + kStrip <= columns; column += kStrip) substitute_strip<kStrip>(triangle, x.from(0, column), size);
    for (; column + 2 <= columns; column += 2) substitute_strip<2>(triangle, x.from(0, column), size);
    if (column < columns) substitute_strip<1>(triangle, x.from(0, column), size);
    return;
  }
  const int head = first_half(size);
  const int tail = size - head;
  const Rows below = x.from(head, 0);
  if (triangle.upper) {
    substitute(triangle.from(head), below, tail, columns);
    add_product(head, columns, tail, -1, triangle.entries.from(0, head), below.view(), x);
    substitute(triangle, x, head, columns);
  } else {
    substitute(triangle, x, head, columns);
    add_product(tail, columns, head, -1, triangle.entries.from(head, 0), x.view(), below);
    substitute(triangle.from(head), below, tail, columns);
  }
}

}  // namespace fourlane::linalg
