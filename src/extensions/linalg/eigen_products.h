#pragma once

// Sends Eigen's products of matrices to `add_product`, by the specializations that its BLAS back end makes.
// Only eigen.h includes this.

#include <Eigen/Core>

#include "extensions/linalg/blocks.h"

namespace fourlane::linalg {

inline Strided stored_as(int order, const double* data, int stride) {
  return order == Eigen::RowMajor ? Strided{data, stride, 1} : Strided{data, 1, stride};
}

/// out += factor * a @ b for a column-major `out`.
inline void add_to_columns(int rows, int columns, int depth, double factor, Strided a, Strided b, double* out,
                           int stride) {
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the product is transposed.
  add_product(columns, rows, depth, factor, b.transposed(), a.transposed(), {out, stride});
}

/// The part of a matrix that Eigen's `mode` names, with zeros elsewhere.
inline Eigen::MatrixXd filled_out(Strided a, int rows, int columns, int mode) {
  Eigen::MatrixXd full(rows, columns);
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) {
      const bool inside = (mode & Eigen::Lower) != 0 ? row >= column : row <= column;
      full(row, column) = inside ? a(row, column) : 0;
    }
  }
  if ((mode & Eigen::UnitDiag) != 0) full.diagonal().setOnes();
  if ((mode & Eigen::ZeroDiag) != 0) full.diagonal().setZero();
  return full;
}

template <int kMode, bool kOnTheLeft, int kLhsOrder, int kRhsOrder>
struct TriangularProduct {
  static void run(int rows, int columns, int depth, const double* lhs, int lhs_stride, const double* rhs,
                  int rhs_stride, double* out, int /*increment*/, int stride, double factor,
                  Eigen::internal::level3_blocking<double, double>& /*blocking*/) {
    const Strided a = stored_as(kLhsOrder, lhs, lhs_stride);
    const Strided b = stored_as(kRhsOrder, rhs, rhs_stride);
    const auto full = kOnTheLeft ? filled_out(a, rows, depth, kMode) : filled_out(b, depth, columns, kMode);
    const Strided triangle{full.data(), 1, static_cast<int>(full.rows())};
    add_to_columns(rows, columns, depth, factor, kOnTheLeft ? triangle : a, kOnTheLeft ? b : triangle, out, stride);
  }
};

}  // namespace fourlane::linalg

namespace Eigen::internal {

template <typename Index, int kLhsOrder, bool kConjugateLhs, int kRhsOrder, bool kConjugateRhs>
struct general_matrix_matrix_product<Index, double, kLhsOrder, kConjugateLhs, double, kRhsOrder, kConjugateRhs,
                                     ColMajor, 1> {
  using Traits = gebp_traits<double, double>;

  static void run(Index rows, Index columns, Index depth, const double* lhs, Index lhs_stride, const double* rhs,
                  Index rhs_stride, double* out, Index /*increment*/, Index stride, double factor,
                  level3_blocking<double, double>& /*blocking*/, GemmParallelInfo<Index>* /*info*/ = nullptr) {
    using fourlane::linalg::stored_as;
    fourlane::linalg::add_to_columns(rows, columns, depth, factor, stored_as(kLhsOrder, lhs, lhs_stride),
                                     stored_as(kRhsOrder, rhs, rhs_stride), out, stride);
  }
};

// Blocks of Householder reflections are applied by these two.
template <typename Index, int kMode, int kLhsOrder, bool kConjugateLhs, int kRhsOrder, bool kConjugateRhs>
struct product_triangular_matrix_matrix<double, Index, kMode, true, kLhsOrder, kConjugateLhs, kRhsOrder, kConjugateRhs,
                                        ColMajor, 1, Specialized>
    : fourlane::linalg::TriangularProduct<kMode, true, kLhsOrder, kRhsOrder> {};

template <typename Index, int kMode, int kLhsOrder, bool kConjugateLhs, int kRhsOrder, bool kConjugateRhs>
struct product_triangular_matrix_matrix<double, Index, kMode, false, kLhsOrder, kConjugateLhs, kRhsOrder, kConjugateRhs,
                                        ColMajor, 1, Specialized>
    : fourlane::linalg::TriangularProduct<kMode, false, kLhsOrder, kRhsOrder> {};

}  // namespace Eigen::internal
