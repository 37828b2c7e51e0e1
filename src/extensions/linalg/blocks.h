#pragma once

// The two operations on blocks of matrices that the factorizations spend their time in.

#include <cstddef>

namespace fourlane::linalg {

/// A matrix that is read, in either order.
struct Strided {
  const double* data;
  int row_stride;
  int column_stride;

  double operator()(int row, int column) const { return *from(row, column).data; }
  Strided from(int row, int column) const {
    return {data + ptrdiff_t{row} * row_stride + ptrdiff_t{column} * column_stride, row_stride, column_stride};
  }
  Strided transposed() const { return {data, column_stride, row_stride}; }
};

/// A row-major matrix that is written.
struct Rows {
  double* data;
  int stride;

  double* operator[](int row) const { return data + ptrdiff_t{row} * stride; }
  Rows from(int row, int column) const { return {(*this)[row] + column, stride}; }
  Strided view() const { return {data, stride, 1}; }
};

/// Matrix `index` of a contiguous batch.
inline Rows rows_at(double* batch, int index, int rows, int columns) {
  return {batch + ptrdiff_t{index} * rows * columns, columns};
}

/// What a kernel returns if no matrix of its batch has failed. Otherwise it returns the index of the first that has.
constexpr int kNoFailure = -1;

/// Up to this size a recursive algorithm uses plain loops.
constexpr int kLeafSize = 16;

/// Where a recursive algorithm cuts `size`: near the middle, and into whole tiles of the product.
constexpr int first_half(int size) { return (size / 2 + 7) / 8 * 8; }

inline void subtract_multiple(double* __restrict out, double factor, const double* __restrict row, int count) {
  for (int place = 0; place < count; ++place) out[place] -= factor * row[place];
}

/// out += factor * a @ b.
void add_product(int rows, int columns, int depth, double factor, Strided a, Strided b, Rows out);

/// One triangle of a square matrix.
struct Triangle {
  Strided entries;
  bool upper;
  bool unit = false;  ///< Whether its diagonal is taken for ones.

  Triangle from(int corner) const { return {entries.from(corner, corner), upper, unit}; }
};

/// Replaces `x` by the solution of `triangle @ solution = x`. No zero is skipped, so NaN spreads.
void substitute(const Triangle& triangle, Rows x, int size, int columns);

}  // namespace fourlane::linalg
