#pragma once

// Eigen, set up for an extension. Include this before any of its modules.

// Scratch is aligned for vectors as it comes.
#define EIGEN_MALLOC_ALREADY_ALIGNED 1
// Small temporaries go on the stack, so that a batch of small matrices does not allocate for each. A few may nest.
#define EIGEN_ALLOCA __builtin_alloca
#define EIGEN_STACK_ALLOCATION_LIMIT 16384
#define EIGEN_NO_IO

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "extensions/linalg/blocks.h"
#include "extensions/linalg/eigen_products.h"

namespace fourlane::linalg {

/// Column-major, which Eigen's factorizations are written for.
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Matrix `index` of a contiguous batch.
inline Eigen::Map<RowMajor> matrix_at(double* batch, int index, int rows, int columns) {
  return {batch + Eigen::Index{index} * rows * columns, rows, columns};
}

inline Eigen::Map<const RowMajor> matrix_at(const double* batch, int index, int rows, int columns) {
  return {batch + Eigen::Index{index} * rows * columns, rows, columns};
}

/// A power of two near `magnitude`, whose reciprocal is finite. Entries that are divided by it can be squared.
inline double scale_near(double magnitude) {
  return magnitude > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(magnitude), -1022, 1022)) : 1;
}

}  // namespace fourlane::linalg
