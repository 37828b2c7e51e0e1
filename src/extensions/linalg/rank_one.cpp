// The eigenvalues and eigenvectors of a diagonal matrix plus z zᵀ, by the method of Gu and Eisenstat.
#include "extensions/linalg/rank_one.h"

#include <cstdint>
#include <limits>
#include <numeric>

namespace fourlane::linalg {
namespace {

using Array = Eigen::ArrayXd;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
/// A root takes about five steps, and bisection alone would take under 200.
constexpr int kMostSteps = 400;

/// The halves of the rows in which a column may not be zero.
enum Half : uint8_t { kTop = 1, kBottom = 2 };

/// Ascending numbers or, if `squared`, their squares, whose differences are then formed without cancellation.
struct Poles {
  Array values;
  bool squared;

  double at(int place) const { return squared ? values[place] * values[place] : values[place]; }

  void measure_from(int origin, Array& differences) const {
    differences = values - values[origin];
    if (squared) differences *= values + values[origin];
  }
};

/// Finds the roots of 1 + sum(weights / (poles - x)). One root follows each pole.
class Secular {
 public:
  Secular(const Poles& poles, const Array& weights)
      : poles_(poles), weights_(weights), size_(static_cast<int>(weights.size())), shifted_(size_), inverse_(size_) {}

  /// Gives NaN if it does not converge. `distances` gets poles - root, each to full relative precision.
  double root(int place, Eigen::Ref<Vector> distances) {
    const bool last = place == size_ - 1;
    // The root is held as an offset from the nearer pole.
    int origin = place;
    poles_.measure_from(origin, shifted_);
    double low = 0;
    double high = last ? weights_.sum() : shifted_[place + 1] / 2;
    double offset = high;
    Sums at = evaluate(place, offset);
    if (!last && at.value < 0) {
      poles_.measure_from(++origin, shifted_);
      offset = low = -high;
      high = 0;
    }
    for (int step = 0; step < kMostSteps; ++step) {
      (at.value < 0 ? low : high) = offset;
      if (std::abs(at.value) <= kEpsilon * at.magnitude || high - low <= 2 * kEpsilon * std::abs(offset)) {
        distances = shifted_ - offset;
        return poles_.at(origin) + offset;
      }
      double next = offset + correction(at, place, offset);
      if (next == offset) next = std::nextafter(offset, at.value < 0 ? high : low);
      offset = next > low && next < high ? next : (low + high) / 2;
      at = evaluate(place, offset);
    }
    return std::numeric_limits<double>::quiet_NaN();
  }

 private:
  struct Sums {
    double value;
    double magnitude;  ///< Of the terms, which bounds the rounding of `value`.
    double left_slope;
    double right_slope;
  };

  Sums evaluate(int place, double offset) {
    inverse_ = (shifted_ - offset).inverse();
    const auto terms = weights_ * inverse_;
    const auto slopes = terms * inverse_;
    const int after = size_ - place - 1;
    const double left = terms.head(place + 1).sum();
    const double right = terms.tail(after).sum();
    return {1 + left + right, 1 - left + right, slopes.head(place + 1).sum(), slopes.tail(after).sum()};
  }

  /// The step to the root of a function with the same value and slopes, but only the neighbouring poles.
  double correction(const Sums& at, int place, double offset) const {
    const double left = shifted_[place] - offset;
    if (place == size_ - 1) return left * at.value / (at.value - left * at.left_slope);
    const double right = shifted_[place + 1] - offset;
    const double a = (left + right) * at.value - left * right * (at.left_slope + at.right_slope);
    const double b = left * right * at.value;
    const double c = at.value - left * at.left_slope - right * at.right_slope;
    const double radical = std::sqrt(std::abs(a * a - 4 * b * c));
    return a <= 0 ? (a - radical) / (2 * c) : 2 * b / (a + radical);
  }

  const Poles& poles_;
  const Array& weights_;
  int size_;
  Array shifted_;
  Array inverse_;
};

void rotate(Eigen::Ref<Matrix>& vectors, int first, int second, double cosine, double sine) {
  for (int row = 0; row < vectors.rows(); ++row) {
    const double entry = vectors(row, first);
    vectors(row, first) = cosine * entry + sine * vectors(row, second);
    vectors(row, second) = cosine * vectors(row, second) - sine * entry;
  }
}

/// The columns that the update changes, by ascending value. Of two values that nearly agree, a rotation frees one.
Eigen::VectorXi deflate(Eigen::Ref<Vector>& values, Eigen::Ref<Matrix>& vectors, Vector& z, Eigen::VectorXi& halves,
                        double rho) {
  const double tolerance = kEpsilon * std::max({values.cwiseAbs().maxCoeff(), rho, 1.0});
  Eigen::VectorXi kept = ascending_order(values);
  int count = 0;
  for (const int column : kept) {
    if (rho * std::abs(z[column]) <= tolerance) continue;
    if (count > 0) {
      const int previous = kept[count - 1];
      const double length = std::sqrt(z[column] * z[column] + z[previous] * z[previous]);
      const double cosine = z[column] / length;
      const double sine = -z[previous] / length;
      const double gap = values[column] - values[previous];
      if (std::abs(gap * cosine * sine) <= tolerance) {
        rotate(vectors, previous, column, cosine, sine);
        values[previous] += gap * sine * sine;
        values[column] -= gap * sine * sine;
        z[column] = length;
        halves[column] |= halves[previous];
        --count;
      }
    }
    kept[count++] = column;
  }
  return kept.head(count);
}

/// The same for singular values. Column `cut`, whose value is 0, is always kept, and is the first.
Eigen::VectorXi deflate_singular(Eigen::Ref<Vector>& values, Eigen::Ref<Matrix>& left, Eigen::Ref<Matrix>& right,
                                 Vector& z, Eigen::VectorXi& halves, int cut) {
  values[cut] = -1;
  Eigen::VectorXi kept = ascending_order(values);
  values[cut] = 0;
  if (std::abs(z[cut]) < kEpsilon) z[cut] = kEpsilon;
  int count = 1;
  for (const int column : kept) {
    if (column == cut || std::abs(z[column]) <= kEpsilon) continue;
    const int previous = kept[count - 1];
    values[column] = std::max(values[column], kEpsilon / 2);
    if (previous != cut && values[column] - values[previous] <= 2 * kEpsilon) {
      const double length = std::hypot(z[column], z[previous]);
      for (auto* side : {&left, &right}) rotate(*side, previous, column, z[column] / length, -z[previous] / length);
      z[column] = length;
      halves[column] |= halves[previous];
      --count;
    }
    kept[count++] = column;
  }
  return kept.head(count);
}

/// Gives the eigenvalues of diag(poles) + z zᵀ, and its eigenvectors at any length. Those are of the z for which the
/// computed values are exact, so they are orthogonal however close the values are. Returns whether it has converged.
bool solve_update(const Poles& poles, const Array& z, Array& roots, Matrix& vectors) {
  const auto size = static_cast<int>(z.size());
  const Array weights = z.square();
  Secular secular(poles, weights);
  roots.resize(size);
  vectors.resize(size, size);
  Array exact = Array::Ones(size);
  Array gaps;
  for (int place = 0; place < size; ++place) {
    roots[place] = secular.root(place, vectors.col(place));
    if (std::isnan(roots[place])) return false;
    poles.measure_from(place, gaps);
    gaps[place] = -1;
    exact *= vectors.col(place).array() / gaps;
  }
  exact = exact.sqrt() * z.sign();
  for (int place = 0; place < size; ++place) vectors.col(place).array() = exact / vectors.col(place).array();
  return true;
}

/// Replaces the `kept` columns of one half of the rows by their product with `mixing`, and skips those that are zero.
void mix(Eigen::Ref<Matrix> rows, const Eigen::VectorXi& kept, const Eigen::VectorXi& halves, Half half,
         const Matrix& mixing) {
  Matrix columns(rows.rows(), kept.size());
  RowMajor factors(kept.size(), kept.size());
  int depth = 0;
  for (int place = 0; place < kept.size(); ++place) {
    if ((halves[kept[place]] & half) == 0) continue;
    columns.col(depth) = rows.col(kept[place]);
    factors.row(depth++) = mixing.row(place);
  }
  Matrix mixed = Matrix::Zero(rows.rows(), kept.size());
  const auto height = static_cast<int>(rows.rows());
  const auto width = static_cast<int>(kept.size());
  add_to_columns(height, width, depth, 1, {columns.data(), 1, height}, {factors.data(), width, 1}, mixed.data(),
                 height);
  for (int place = 0; place < width; ++place) rows.col(kept[place]) = mixed.col(place);
}

/// Replaces the `kept` columns by their product with `mixing`, whose columns it first brings to length 1.
void combine(Eigen::Ref<Matrix>& vectors, int top, const Eigen::VectorXi& kept, const Eigen::VectorXi& halves,
             Matrix& mixing) {
  for (int place = 0; place < mixing.cols(); ++place) mixing.col(place) /= mixing.col(place).norm();
  mix(vectors.topRows(top), kept, halves, kTop, mixing);
  mix(vectors.bottomRows(vectors.rows() - top), kept, halves, kBottom, mixing);
}

}  // namespace

Eigen::VectorXi ascending_order(const Eigen::Ref<const Vector>& values) {
  Eigen::VectorXi order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.data(), order.data() + order.size(), [&](int a, int b) { return values[a] < values[b]; });
  return order;
}

bool join_halves(Eigen::Ref<Vector> values, Eigen::Ref<Matrix> vectors, int head, double coupling) {
  const auto size = static_cast<int>(values.size());
  const double rho = std::abs(coupling);
  Vector z(size);
  Eigen::VectorXi halves(size);
  for (int column = 0; column < size; ++column) {
    z[column] = column < head ? vectors(head - 1, column) : std::copysign(1.0, coupling) * vectors(head, column);
    halves[column] = column < head ? kTop : kBottom;
  }
  const Eigen::VectorXi kept = deflate(values, vectors, z, halves, rho);
  if (kept.size() == 0) return true;
  Array roots;
  Matrix mixing;
  if (!solve_update({values(kept), false}, std::sqrt(rho) * z(kept), roots, mixing)) return false;
  values(kept) = roots.matrix();
  combine(vectors, head, kept, halves, mixing);
  return true;
}

bool join_singular(Eigen::Ref<Vector> values, Eigen::Ref<Matrix> left, Eigen::Ref<Matrix> right, int cut,
                   double coupling) {
  const auto size = static_cast<int>(values.size());
  const auto width = static_cast<int>(right.cols());
  const double largest = std::max(values.cwiseAbs().maxCoeff(), std::abs(coupling));
  if (largest == 0) return true;
  const double scale = scale_near(largest);
  values /= scale;
  Vector z(width);
  Eigen::VectorXi halves(width);
  for (int column = 0; column < width; ++column) {
    z[column] = column <= cut ? values[cut] * right(cut, column) : coupling / scale * right(cut + 1, column);
    halves[column] = column <= cut ? kTop : kBottom;
  }
  // Each half has a null vector, and one combination of the two stays null.
  if (width > size && z[size] != 0) {
    const double length = std::hypot(z[cut], z[size]);
    if (length >= kEpsilon * kEpsilon) rotate(right, cut, size, z[cut] / length, z[size] / length);
    z[cut] = length;
    halves[cut] |= kBottom;
  }
  const Eigen::VectorXi kept = deflate_singular(values, left, right, z, halves, cut);
  const Poles poles{values(kept), true};
  Array roots;
  Matrix mixing;
  if (!solve_update(poles, z(kept), roots, mixing)) return false;
  values(kept) = roots.sqrt().matrix();
  values *= scale;
  if (left.rows() > 0) {
    Matrix left_mixing = poles.values.matrix().asDiagonal() * mixing;
    left_mixing.row(0).setConstant(-1);
    combine(left, cut + 1, kept, halves, left_mixing);
  }
  combine(right, cut + 1, kept, halves, mixing);
  return true;
}

}  // namespace fourlane::linalg
