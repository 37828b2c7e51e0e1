// Cholesky's factorization by halves, so that nearly all of it is general products, which in Eigen's it is not.
#include <algorithm>
#include <cmath>

#include "extensions/extension.h"
#include "extensions/linalg/blocks.h"

namespace fourlane::linalg {
namespace {

/// Up to this size a symmetric update computes both triangles, in one product.
constexpr int kWholeUpdate = 48;

/// out -= aᵀ @ a, at least in the upper triangle.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the size.
void subtract_gram(Strided a, Rows out, int size, int depth) {
  if (size <= kWholeUpdate) {
    add_product(size, size, depth, -1, a.transposed(), a, out);
    return;
  }
  const int head = first_half(size);
  subtract_gram(a, out, head, depth);
  add_product(head, size - head, depth, -1, a.transposed(), a.from(0, head), out.from(0, head));
  subtract_gram(a.from(0, head), out.from(head, head), size - head, depth);
}

bool factor_leaf(Rows a, int size) {
  for (int step = 0; step < size; ++step) {
    double* const row = a[step];
    if (!(row[step] > 0) || std::isinf(row[step])) return false;
    const double pivot = row[step] = std::sqrt(row[step]);
    for (int column = step + 1; column < size; ++column) row[column] /= pivot;
    for (int next = step + 1; next < size; ++next)
      subtract_multiple(a[next] + next, row[next], row + next, size - next);
  }
  return true;
}

/// Replaces the upper triangle by the U for which Uᵀ @ U = a, and spoils the lower.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the size.
bool factor(Rows a, int size) {
  if (size <= kLeafSize) return factor_leaf(a, size);
  const int head = first_half(size);
  if (!factor(a, head)) return false;
  substitute({a.view().transposed(), false}, a.from(0, head), head, size - head);
  subtract_gram(a.from(0, head).view(), a.from(head, head), size - head, head);
  return factor(a.from(head, head), size - head);
}

}  // namespace

/// Reads the upper or the lower triangle, and writes that factor. A matrix that is not positive definite fails.
FOURLANE_EXPORT(cholesky)
int cholesky(const double* a, double* factors, int count, int size, int upper) {
  for (int index = 0; index < count; ++index) {
    const Strided stored{a + ptrdiff_t{index} * size * size, size, 1};
    const Strided source = upper != 0 ? stored : stored.transposed();
    const Rows out = rows_at(factors, index, size, size);
    for (int row = 0; row < size; ++row) {
      for (int column = row; column < size; ++column) out[row][column] = source(row, column);
    }
    if (!factor(out, size)) return index;
    for (int row = 1; row < size; ++row) {
      if (upper != 0) {
        std::fill_n(out[row], row, 0);
        continue;
      }
      for (int column = 0; column < row; ++column) {
        out[row][column] = out[column][row];
        out[column][row] = 0;
      }
    }
  }
  return kNoFailure;
}

}  // namespace fourlane::linalg
