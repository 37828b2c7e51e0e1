// Eigen reduces a matrix to bidiagonal form. Its own divide and conquer loses five digits where values cluster.

// Options that are chosen at run time are deprecated, but each choice at compile time is another copy of the SVD.
#define EIGEN_NO_DEPRECATED_WARNING

#include <limits>

#include "extensions/extension.h"
#include "extensions/linalg/eigen.h"
#include "extensions/linalg/rank_one.h"

// After eigen.h, which configures it.
#include <Eigen/SVD>

namespace fourlane::linalg {
namespace {

/// Below this many columns, Jacobi's rotations do it all.
constexpr int kJacobiSize = 8;
/// From this many rows for each column, it pays to reduce a matrix to its R first.
constexpr int kTallRatio = 2;

/// Decomposes upper bidiagonal matrices.
struct BidiagonalSolver {
  Vector values;  ///< The diagonal before, and the singular values, in no order, after.
  Vector couplings;
  Matrix left;  ///< Empty if only the values are wanted.
  Matrix right;

  /// Solves apart the pieces that nothing couples, so that a small one keeps its digits.
  bool solve(bool with_vectors) {
    const auto size = static_cast<int>(values.size());
    left.setIdentity(with_vectors ? size : 0, size);
    right.setIdentity(size, size);
    for (int first = 0, end = 1; end <= size; ++end) {
      if (end < size && couples(end - 1)) continue;
      if (!divide(first, end - first, end - first)) return false;
      first = end;
    }
    return true;
  }

 private:
  bool couples(int row) const {
    const double beside = std::min(std::abs(values[row]), std::abs(values[row + 1]));
    return std::abs(couplings[row]) > std::numeric_limits<double>::epsilon() * beside;
  }

  // NOLINTNEXTLINE(misc-no-recursion): each level halves the size.
  bool divide(int first, int rows, int columns) {
    if (rows == 0) return true;
    const int cut = rows / 2;
    const double coupling = cut + 1 < columns ? couplings[first + cut] : 0;
    const bool with_left = left.rows() > 0;
    return divide(first, cut, cut + 1) && divide(first + cut + 1, rows - cut - 1, columns - cut - 1) &&
           join_singular(values.segment(first, rows),
                         left.block(with_left ? first : 0, first, with_left ? rows : 0, rows),
                         right.block(first, first, columns, columns), cut, coupling);
  }
};

/// Decomposes finite matrices that are no wider than tall. Its buffers last through a batch.
class TallSvd {
 public:
  Vector values;
  Matrix u;
  Matrix v;

  /// Spoils `a`. With no `u_columns`, it computes only the values.
  bool compute(Matrix& a, int u_columns) {
    const double scale = scale_near(a.cwiseAbs().maxCoeff());
    a *= 1 / scale;
    const bool converged = a.cols() < kJacobiSize ? by_rotations(a, u_columns) : by_halves(a, u_columns);
    values *= scale;
    return converged;
  }

 private:
  bool by_rotations(const Matrix& a, int u_columns) {
    const unsigned sides = Eigen::ComputeThinV | (u_columns > a.cols() ? Eigen::ComputeFullU : Eigen::ComputeThinU);
    jacobi_.compute(a, u_columns > 0 ? sides : 0);
    values = jacobi_.singularValues();
    if (u_columns > 0) {
      u = jacobi_.matrixU();
      v = jacobi_.matrixV();
    }
    return jacobi_.info() == Eigen::Success;
  }

  bool by_halves(Matrix& a, int u_columns) {
    const Eigen::Index rows = a.rows();
    const Eigen::Index size = a.cols();
    const bool tall = rows >= kTallRatio * size;
    if (tall) a = qr_.compute(a).matrixQR().topRows(size).triangularView<Eigen::Upper>();
    Eigen::internal::UpperBidiagonalization<Matrix> reduction(a);
    auto band = reduction.bidiagonal();
    solver_.values = band.diagonal();
    solver_.couplings = band.diagonal<1>();
    if (!solver_.solve(u_columns > 0)) return false;

    const Eigen::VectorXi places = ascending_order(solver_.values).reverse();
    values = solver_.values(places);
    if (u_columns == 0) return true;
    u.setIdentity(a.rows(), tall ? size : u_columns);
    u.topLeftCorner(size, size) = solver_.left(Eigen::placeholders::all, places);
    v = solver_.right(Eigen::placeholders::all, places);
    reduction.householderU().applyThisOnTheLeft(u);
    reduction.householderV().applyThisOnTheLeft(v);
    if (!tall) return true;
    a.swap(u);
    u.setIdentity(rows, u_columns);
    u.topLeftCorner(size, size) = a;
    qr_.householderQ().applyThisOnTheLeft(u);
    return true;
  }

  Eigen::JacobiSVD<Matrix> jacobi_;
  Eigen::HouseholderQR<Matrix> qr_;
  BidiagonalSolver solver_;
};

}  // namespace

/// Each U has `u_columns`, and each Vh has `vh_rows`; with 0 only the values are computed.
/// A matrix fails if it is not finite, or does not converge.
FOURLANE_EXPORT(svd)
int factor_svd(const double* a, double* u, double* values, double* vh, int count, int rows, int columns, int u_columns,
               int vh_rows) {
  const bool wide = rows < columns;
  TallSvd svd;
  Matrix work;
  for (int index = 0; index < count; ++index) {
    if (wide) {
      work = matrix_at(a, index, rows, columns).transpose();
    } else {
      work = matrix_at(a, index, rows, columns);
    }
    if (!work.allFinite() || !svd.compute(work, wide ? vh_rows : u_columns)) return index;
    values = std::copy_n(svd.values.data(), svd.values.size(), values);
    if (u_columns == 0) continue;
    matrix_at(u, index, rows, u_columns) = wide ? svd.v : svd.u;
    const Matrix& right = wide ? svd.u : svd.v;
    vh = std::copy_n(right.data(), right.size(), vh);
  }
  return kNoFailure;
}

}  // namespace fourlane::linalg
