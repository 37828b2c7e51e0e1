#include "kernels/sampling.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fourlane::kernels {

Tally total_weights(double* weights, int size) {
  Tally tally{0, 0};
  for (double total = 0; tally.valid < size; ++tally.valid, ++weights) {
    total += *weights;
    if (!(*weights >= 0 && total < INFINITY)) break;
    tally.positive += *weights > 0 ? 1 : 0;
    *weights = total;
  }
  return tally;
}

void draw_indices(int64_t* indices, int count, const double* totals, int size, double enough, Random& random) {
  const double* const last = std::lower_bound(totals, totals + size - 1, std::min(enough, totals[size - 1]));
  for (int i = 0; i < count; ++i) indices[i] = std::upper_bound(totals, last, random.next_float() * *last) - totals;
}

void race_weights(double* weights, int count, Random& random) {
  for (int i = 0; i < count; ++i) {
    weights[i] = std::log(weights[i]) - std::log(-std::log(std::max(random.next_float(), 0x1p-54)));
  }
}

// Fisher and Yates's shuffle, inside out.
void fill_permutation(int* values, int count, Random& random) {
  for (int i = 0; i < count; ++i) {
    values[i] = i;
    std::swap(values[i], values[random.next_below(i + 1)]);
  }
}

void fill_integers(int64_t* values, int count, int64_t min, int64_t max, Random& random) {
  const auto least = static_cast<uint64_t>(min);
  for (int i = 0; i < count; ++i) {
    values[i] = static_cast<int64_t>(least + random.next_below(static_cast<uint64_t>(max) - least));
  }
}

}  // namespace fourlane::kernels
