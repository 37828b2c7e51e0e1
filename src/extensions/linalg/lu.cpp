// LU with partial pivoting, and what is solved with it. Eigen's takes square matrices only, and spends much of its time
// outside the general product.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "extensions/extension.h"
#include "extensions/linalg/blocks.h"

namespace fourlane::linalg {
namespace {

/// The columns of an inverse that skip the zeros above them together.
constexpr int kInversePanel = 64;

/// Factors matrices of one shape, in a buffer of its own.
class Lu {
 public:
  Lu(int rows, int columns)
      : rows_(rows),
        columns_(columns),
        entries_(static_cast<size_t>(rows) * columns),
        swaps_(std::min(rows, columns)) {}

  /// Factors matrix `index` of `batch`. The factors are whole even if it is singular.
  void compute(const double* batch, int index) {
    std::copy_n(batch + index * entries_.size(), entries_.size(), entries_.data());
    singular_ = false;
    factor(0, steps());
    substitute(lower(), factors().from(0, steps()), steps(), columns_ - steps());
  }

  bool singular() const { return singular_; }
  int steps() const { return static_cast<int>(swaps_.size()); }
  /// The row that changed places with row `step`.
  int swapped_with(int step) const { return swaps_[step]; }
  Rows factors() { return {entries_.data(), columns_}; }
  Triangle lower() { return {factors().view(), false, true}; }
  Triangle upper() { return {factors().view(), true}; }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): each level halves the width.
  void factor(int first, int width) {
    if (width <= kLeafSize) {
      for (int step = first; step < first + width; ++step) eliminate(step, first + width);
      return;
    }
    const Rows a = factors();
    const int head = first_half(width);
    const int middle = first + head;
    factor(first, head);
    substitute(lower().from(first), a.from(first, middle), head, width - head);
    add_product(rows_ - middle, width - head, head, -1, a.from(middle, first).view(), a.from(first, middle).view(),
                a.from(middle, middle));
    factor(middle, width - head);
  }

  /// Clears column `step` below its pivot, and updates the columns before `end`.
  void eliminate(int step, int end) {
    const Rows a = factors();
    int best = step;
    for (int row = step + 1; row < rows_; ++row) {
      if (std::abs(a[row][step]) > std::abs(a[best][step])) best = row;
    }
    swaps_[step] = best;
    if (best != step) std::swap_ranges(a[step], a[step] + columns_, a[best]);
    const double pivot = a[step][step];
    singular_ = singular_ || pivot == 0;
    for (int row = step + 1; row < rows_; ++row) {
      if (pivot != 0) a[row][step] /= pivot;
      subtract_multiple(a[row] + step + 1, a[row][step], a[step] + step + 1, end - step - 1);
    }
  }

  int rows_;
  int columns_;
  std::vector<double> entries_;
  std::vector<int> swaps_;
  bool singular_ = false;
};

}  // namespace

/// Row `i` of `L @ U` is row `orders[i]` of the matrix. `packed` gets both factors, but for the ones of L's diagonal,
/// and `signs` the determinant of the permutation.
FOURLANE_EXPORT(lu)
void factor_lu(const double* a, double* packed, int* orders, double* signs, int count, int rows, int columns) {
  Lu lu(rows, columns);
  for (int index = 0; index < count; ++index, orders += rows) {
    lu.compute(a, index);
    std::copy_n(lu.factors().data, rows * columns, rows_at(packed, index, rows, columns).data);
    std::iota(orders, orders + rows, 0);
    signs[index] = 1;
    for (int step = 0; step < lu.steps(); ++step) {
      std::swap(orders[step], orders[lu.swapped_with(step)]);
      if (lu.swapped_with(step) != step) signs[index] = -signs[index];
    }
  }
}

/// Factors each of the `count` matrices of `a` once, and solves `uses` systems with it: those that the next entries of
/// `systems` name. Their matrices in `x` hold the right-hand sides before, and the solutions after.
/// A singular matrix fails.
FOURLANE_EXPORT(solve)
int solve(const double* a, double* x, const int* systems, int count, int uses, int size, int columns) {
  Lu lu(size, size);
  for (int index = 0; index < count; ++index) {
    lu.compute(a, index);
    if (lu.singular()) return index;
    for (int use = 0; use < uses; ++use) {
      const Rows sides = rows_at(x, *systems++, size, columns);
      for (int step = 0; step < size; ++step) {
        const int other = lu.swapped_with(step);
        if (other != step) std::swap_ranges(sides[step], sides[step] + columns, sides[other]);
      }
      substitute(lu.lower(), sides, size, columns);
      substitute(lu.upper(), sides, size, columns);
    }
  }
  return kNoFailure;
}

/// As `solve`, for matrices that are triangles already.
FOURLANE_EXPORT(solveTriangular)
int solve_triangular(const double* a, double* x, const int* systems, int count, int uses, int size, int columns,
                     int upper, int unit) {
  for (int index = 0; index < count; ++index) {
    const Triangle triangle{{a + ptrdiff_t{index} * size * size, size, 1}, upper != 0, unit != 0};
    for (int step = 0; step < size && !triangle.unit; ++step) {
      if (triangle.entries(step, step) == 0) return index;
    }
    for (int use = 0; use < uses; ++use) substitute(triangle, rows_at(x, *systems++, size, columns), size, columns);
  }
  return kNoFailure;
}

/// `inverses` holds zeros before. A singular matrix fails.
FOURLANE_EXPORT(invert)
int invert(const double* a, double* inverses, int count, int size) {
  Lu lu(size, size);
  for (int index = 0; index < count; ++index) {
    lu.compute(a, index);
    if (lu.singular()) return index;
    const Rows x = rows_at(inverses, index, size, size);
    for (int step = 0; step < size; ++step) x[step][step] = 1;
    for (int first = 0; first < size; first += kInversePanel) {
      substitute(lu.lower().from(first), x.from(first, first), size - first, std::min(kInversePanel, size - first));
    }
    substitute(lu.upper(), x, size, size);
    for (int row = 0; row < size; ++row) {
      for (int step = size - 1; step >= 0; --step) std::swap(x[row][step], x[row][lu.swapped_with(step)]);
    }
  }
  return kNoFailure;
}

}  // namespace fourlane::linalg
