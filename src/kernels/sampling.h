#pragma once

#include <cstdint>
#include "kernels/random.h"

namespace fourlane::kernels {

struct Tally {
  int valid;     ///< How many weights came before the first that is negative, or makes the total infinite or NaN.
  int positive;  ///< How many of those are above 0.
};

/// Replaces a row of weights by its running totals, as far as they are valid.
Tally total_weights(double* weights, int size);

/// Draws `count` indices by a row's running totals, from among its first weights that together reach `enough`.
void draw_indices(int64_t* indices, int count, const double* totals, int size, double enough, Random& random);

/// Replaces each weight by the logarithm of its ratio to an exponential variate. The greatest of those are draws
/// without replacement (Efraimidis and Spirakis).
void race_weights(double* weights, int count, Random& random);

/// The numbers below `count` in random order.
void fill_permutation(int* values, int count, Random& random);

/// Uniform from `min` up to, not including, `max`.
void fill_integers(int64_t* values, int count, int64_t min, int64_t max, Random& random);

}  // namespace fourlane::kernels
