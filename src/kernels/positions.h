#pragma once

#include <cstdint>
#include "base/layout.h"

// Loops over indices and masks.
namespace fourlane::kernels {

/// Narrows indices on an axis of `size`. Returns how many came before the first that is out of range; a negative one
/// is, unless it `wraps`.
int narrow_indices(int* positions, const int64_t* indices, int count, int size, bool wraps);

int count_set(const uint8_t* flags, int size);

/// The positions of the first `count` flags that are set.
void find_set(int* positions, int count, const uint8_t* flags);

/// Turns each position on one axis into an offset: `stride` times it, plus that of its own place in `places`.
void offset_positions(int* positions, int stride, const Layout& places);

/// The indices of each row-major offset into `shape`, one after another.
void unravel(int64_t* indices, const int64_t* offsets, int count, const Shape& shape);

/// Sets a 1 in each row of `classes` values.
void set_one_hot(int64_t* rows, const int* positions, int count, int classes);

}  // namespace fourlane::kernels
