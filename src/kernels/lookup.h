#pragma once

#include <cstdint>

#include "base/dtype.h"

// Loops over contiguous arrays of a compute `dtype` that find places, or write to them.
namespace fourlane::kernels {

/// For each of `count` values, how many elements of its row of `sorted` are less, or if `right`, not greater. Rows
/// have `size` elements, and each serves the next `per_row` values.
void search_sorted(int64_t* places, const void* sorted, int size, const void* values, int count, int per_row,
                   DType dtype, bool right);

enum class Combination : uint8_t { kProd, kAmax, kAmin };

/// Combines each element of `source` with the one of `target` at its position. NaN wins.
void combine_at(Combination how, void* target, const int* positions, const void* source, int count, DType dtype);

}  // namespace fourlane::kernels
