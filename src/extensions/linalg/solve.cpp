#include "extensions/extension.h"
#include "extensions/linalg/eigen.h"

// After eigen.h, which configures it.
#include <Eigen/LU>

namespace fourlane::linalg {

/// Factors each of the `count` matrices of `a` once, and solves `uses` systems with it: those that the next entries of
/// `systems` name. Their matrices in `x` hold the right-hand sides before, and the solutions after.
/// Returns the index of the first singular matrix, or -1.
FOURLANE_EXPORT(solve)
int solve(const double* a, double* x, const int* systems, int count, int uses, int size, int columns) {
  Eigen::PartialPivLU<Matrix> lu(size);
  Matrix solution(size, columns);
  for (int index = 0; index < count; ++index) {
    lu.compute(matrix_at(a, index, size, size));
    if ((lu.matrixLU().diagonal().array() == 0).any()) return index;
    // Eigen's path for a vector skips zeros, which would hide a NaN that they multiply.
    const bool as_vector = columns == 1 && lu.matrixLU().allFinite();
    for (int use = 0; use < uses && columns > 0; ++use) {
      auto sides = matrix_at(x, *systems++, size, columns);
      if (as_vector) {
        solution.col(0) = lu.solve(sides.col(0));
      } else {
        solution = lu.solve(sides);
      }
      sides = solution;
    }
  }
  return -1;
}

}  // namespace fourlane::linalg
