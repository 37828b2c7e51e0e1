#pragma once

#include "extensions/linalg/eigen.h"

namespace fourlane::linalg {

/// The joining step of Cuppen's divide and conquer, which Eigen does not have.
///
/// `values` and the block-diagonal `vectors` decompose the first `head` rows of a tridiagonal matrix and the rest, each
/// with `|coupling|` taken off the entry next to the cut. Afterwards they decompose the whole, in no order.
/// The matrix must be scaled to a norm near 1. Returns whether it has converged.
bool join_halves(Eigen::Ref<Vector> values, Eigen::Ref<Matrix> vectors, int head, double coupling);

/// The joining step for an upper bidiagonal matrix, which is square or has one more column than rows.
///
/// Row `cut` holds `values[cut]` and `coupling`. The other values, and the block-diagonal `left` and `right`, decompose
/// the rows before it and those after; the null vector of each comes last. Afterwards they decompose the whole, in no
/// order. `left` may have no rows. Returns whether it has converged.
bool join_singular(Eigen::Ref<Vector> values, Eigen::Ref<Matrix> left, Eigen::Ref<Matrix> right, int cut,
                   double coupling);

/// The places of `values`, from the least to the greatest.
Eigen::VectorXi ascending_order(const Eigen::Ref<const Vector>& values);

}  // namespace fourlane::linalg
