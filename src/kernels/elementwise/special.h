#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): lgamma_r is POSIX's, and not in <cmath>.

#include <numbers>

#include "kernels/elementwise/arithmetic.h"

// The special functions. They are rarely hot, so float32 takes the float64 code, lane by lane.
namespace fourlane::kernels::functors {

template <double (*kFunction)(double)>
struct ByLane {
  template <std::same_as<double> V>
  V operator()(V x) const {
    return kFunction(x);
  }
  F32x4 operator()(F32x4 x) const {
    return simd::map_lanes(x, [](float lane) { return static_cast<float>(kFunction(lane)); });
  }
};

/// std::lgamma writes the sign to a global, which threads would race for.
inline double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

inline double complementary_error(double x) { return std::erfc(x); }

/// From here on, the asymptotic series of the two functions below are as exact as a double.
inline constexpr double kAsymptoticFrom = 24;

[[gnu::noinline]] inline double digamma(double x) {
  using std::numbers::pi;
  if (x == 0) return -1 / x;
  double sum = 0;
  if (x < 0) {
    const double angle = pi * (x - std::rint(x));
    sum = angle == 0 ? NAN : -pi * std::cos(angle) / std::sin(angle);
    x = 1 - x;
  }
  while (x < kAsymptoticFrom) sum -= 1 / x++;
  const double u = 1 / (x * x);
  return sum + std::log(x) - 0.5 / x - u * (1.0 / 12 - u * (1.0 / 120 - u * (1.0 / 252 - u * (1.0 / 240))));
}

[[gnu::noinline]] inline double trigamma(double x) {
  using std::numbers::pi;
  if (x < 0) {
    const double root = pi / std::sin(pi * (x - std::rint(x)));
    return root * root - trigamma(1 - x);
  }
  double sum = 0;
  while (x < kAsymptoticFrom) {
    sum += 1 / (x * x);
    ++x;
  }
  const double u = 1 / (x * x);
  return sum + (1 + 0.5 / x + u * (1.0 / 6 - u * (1.0 / 30 - u * (1.0 / 42 - u * (1.0 / 30))))) / x;
}

using Erfc = ByLane<complementary_error>;
using Lgamma = ByLane<log_gamma>;
/// These two are the derivatives of Lgamma.
using Digamma = ByLane<digamma>;
using Trigamma = ByLane<trigamma>;

}  // namespace fourlane::kernels::functors
