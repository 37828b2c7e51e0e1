#include "extensions/extension.h"
#include "extensions/linalg/eigen.h"

// After eigen.h, which configures it.
#include <Eigen/Eigenvalues>

namespace fourlane::linalg {
namespace {

constexpr int kMostSweeps = 64;

/// Makes each row about as large as its column, by a diagonal similarity in powers of two, which `scales` gets.
/// Without it, as in Eigen, large entries drown the eigenvalues of a badly scaled matrix.
void balance(Matrix& a, Vector& scales) {
  scales.setOnes(a.rows());
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
    changed = false;
    for (int place = 0; place < a.rows(); ++place) {
      const double column = a.col(place).norm();
      const double row = a.row(place).norm();
      if (column == 0 || row == 0) continue;
      const double factor = std::ldexp(1.0, (std::ilogb(row) - std::ilogb(column)) / 2);
      if (column * factor + row / factor >= 0.95 * (column + row)) continue;
      a.col(place) *= factor;
      a.row(place) /= factor;
      scales[place] *= factor;
      changed = true;
    }
  }
}

}  // namespace

/// Values and vectors are complex, as pairs, and `vectors` holds zeros before. Each vector is a column of length 1.
/// A matrix fails if it is not finite, or does not converge.
FOURLANE_EXPORT(eig)
int eig(const double* a, double* values, double* vectors, int count, int size, int with_vectors) {
  Eigen::EigenSolver<Matrix> solver(size);
  Matrix work;
  Vector scales;
  for (int index = 0; index < count; ++index) {
    work = matrix_at(a, index, size, size);
    if (!work.allFinite()) return index;
    const double scale = scale_near(work.cwiseAbs().maxCoeff());
    work *= 1 / scale;
    balance(work, scales);
    if (solver.compute(work, with_vectors != 0).info() != Eigen::Success) return index;
    auto pairs = matrix_at(values, index, size, 2);
    pairs.col(0) = solver.eigenvalues().real() * scale;
    pairs.col(1) = solver.eigenvalues().imag() * scale;
    if (with_vectors == 0) continue;

    // A conjugate pair of vectors comes as two columns: the real and the imaginary part of the first.
    work = scales.asDiagonal() * solver.pseudoEigenvectors();
    auto out = matrix_at(vectors, index, size, 2 * size);
    for (Eigen::Index column = 0; column < size;) {
      const int width = solver.eigenvalues()[column].imag() == 0 ? 1 : 2;
      auto parts = work.middleCols(column, width);
      parts /= parts.cwiseAbs().maxCoeff();
      parts /= parts.norm();
      out.middleCols(2 * column, width) = parts;
      if (width == 2) {
        out.col(2 * column + 2) = parts.col(0);
        out.col(2 * column + 3) = -parts.col(1);
      }
      column += width;
    }
  }
  return kNoFailure;
}

}  // namespace fourlane::linalg
