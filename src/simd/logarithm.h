#pragma once

#include "simd/vector.h"

namespace fourlane::simd {

F32x4 log(F32x4 x);
F32x4 log2(F32x4 x);
/// Exact at powers of two. It shares `log`'s tables, where C's would add 2 KB of its own.
double log2(double x);
F32x4 log10(F32x4 x);
F32x4 log1p(F32x4 x);

/// With C's special cases.
F32x4 pow(F32x4 base, F32x4 exponent);

using std::log;
using std::log10;
using std::log1p;

using std::pow;

}  // namespace fourlane::simd
