#pragma once

#include <cstdint>
#include <span>

#include "kernels/strided.h"

namespace fourlane::kernels {

/// Which elements come first.
enum class Order : uint8_t {
  kAscending,          ///< NaN last.
  kDescending,         ///< NaN first.
  kAscendingNanFirst,  ///< For argmin.
};

/// Integers that are least for the elements that come first in `order`. Equal elements get equal keys.
void order_keys(int64_t* keys, const void* source, int stride, DType dtype, int count, Order order);

/// Writes to each row of the int64 `indices` where the first elements of that row of `rows` are, in `order`. Rows
/// run along the last axis, and `indices` is not empty. Ties go to the lowest index.
void rank_rows(const Strided& indices, const Strided& rows, Order order);

/// Writes to the contiguous `indices`, for each row and each of `ranks`, where the element is that a stable ascending
/// sort would give that rank; in a row that has NaN, where the first is. It takes linear time. Nothing is empty.
void select_ranks(int64_t* indices, const Strided& rows, std::span<const double> ranks);

}  // namespace fourlane::kernels
