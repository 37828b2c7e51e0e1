#include "extensions/extension.h"
#include "extensions/linalg/eigen.h"

// After eigen.h, which configures it.
#include <Eigen/QR>

namespace fourlane::linalg {

/// Each Q is `rows` by `inner`, and is left out unless `with_q`. Each R is `inner` by `columns`, and zeros before.
FOURLANE_EXPORT(qr)
void factor_qr(const double* a, double* q, double* r, int count, int rows, int columns, int inner, int with_q) {
  Eigen::HouseholderQR<Matrix> qr(rows, columns);
  Matrix work;
  Vector scales(columns);
  for (int index = 0; index < count; ++index) {
    work = matrix_at(a, index, rows, columns);
    for (int column = 0; column < columns; ++column) {
      scales[column] = scale_near(work.col(column).cwiseAbs().maxCoeff());
      work.col(column) *= 1 / scales[column];
    }
    qr.compute(work);
    auto triangle = matrix_at(r, index, inner, columns);
    for (int row = 0; row < inner; ++row) {
      for (int column = row; column < columns; ++column) {
        triangle(row, column) = qr.matrixQR()(row, column) * scales[column];
      }
    }
    if (with_q == 0) continue;
    work.setIdentity(rows, inner);
    qr.householderQ().applyThisOnTheLeft(work, /*inputIsIdentity=*/inner == rows);
    matrix_at(q, index, rows, inner) = work;
  }
}

}  // namespace fourlane::linalg
