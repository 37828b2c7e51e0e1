#include "extensions/extension.h"
#include "extensions/linalg/eigen.h"
#include "extensions/linalg/rank_one.h"

// After eigen.h, which configures it.
#include <Eigen/Eigenvalues>

namespace fourlane::linalg {
namespace {

/// Up to this size a tridiagonal matrix is left to Eigen's QR iteration.
constexpr int kIterationSize = 16;

/// Decomposes tridiagonal matrices. Its buffers last through a batch.
struct TridiagonalSolver {
  Vector values;  ///< The diagonal before, and the eigenvalues, in no order, after.
  Vector couplings;
  Matrix vectors;
  Eigen::SelfAdjointEigenSolver<Matrix> leaf;

  // NOLINTNEXTLINE(misc-no-recursion): each level halves the size.
  bool solve(int first, int size, bool with_vectors) {
    if (size <= kIterationSize || !with_vectors) {
      leaf.computeFromTridiagonal(values.segment(first, size), couplings.segment(first, size - 1),
                                  with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
      values.segment(first, size) = leaf.eigenvalues();
      if (with_vectors) vectors.block(first, first, size, size) = leaf.eigenvectors();
      return leaf.info() == Eigen::Success;
    }
    const int head = size / 2;
    const double coupling = couplings[first + head - 1];
    values[first + head - 1] -= std::abs(coupling);
    values[first + head] -= std::abs(coupling);
    return solve(first, head, true) && solve(first + head, size - head, true) &&
           join_halves(values.segment(first, size), vectors.block(first, first, size, size), head, coupling);
  }
};

}  // namespace

/// Reads the upper or the lower triangle. The values ascend, and the vectors are columns.
/// A matrix fails if that triangle is not finite, or it does not converge.
FOURLANE_EXPORT(eigh)
int eigh(const double* a, double* values, double* vectors, int count, int size, int upper, int with_vectors) {
  Eigen::Tridiagonalization<Matrix> reduction(size);
  TridiagonalSolver solver;
  for (int index = 0; index < count; ++index) {
    const int order = upper != 0 ? Eigen::ColMajor : Eigen::RowMajor;
    Matrix& work = solver.vectors;
    work = filled_out(stored_as(order, matrix_at(a, index, size, size).data(), size), size, size, Eigen::Lower);
    if (!work.allFinite()) return index;
    const double scale = scale_near(work.cwiseAbs().maxCoeff());
    work *= 1 / scale;
    reduction.compute(work);
    solver.values = reduction.diagonal();
    solver.couplings = reduction.subDiagonal();
    work.setZero();
    if (!solver.solve(0, size, with_vectors != 0)) return index;

    const Eigen::VectorXi places = ascending_order(solver.values);
    for (int place = 0; place < size; ++place) *values++ = solver.values[places[place]] * scale;
    if (with_vectors == 0) continue;
    reduction.matrixQ().applyThisOnTheLeft(work);
    auto out = matrix_at(vectors, index, size, size);
    for (int row = 0; row < size; ++row) {
      for (int place = 0; place < size; ++place) out(row, place) = work(row, places[place]);
    }
  }
  return kNoFailure;
}

}  // namespace fourlane::linalg
