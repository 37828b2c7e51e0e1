#pragma once

#include "base/function_ref.h"
#include "core/graph.h"
#include "core/tensor.h"

// The primitives under every op that reads or writes by index.
namespace fourlane::ops {

/// Picks slices of a tensor: its `axes` axes from `axis` on count as one, in row-major order, and `positions`
/// indexes that. What is picked has the shape of `positions` in place of those axes.
struct Selection {
  Tensor positions;  ///< Fresh, contiguous int32, all in range.
  int axis = 0;
  int axes = 1;

  /// As a graph node has saved it.
  static Selection of(const saved::Picked& picked);

  [[nodiscard]] Shape picked_from(const Shape& shape) const;
};

Tensor take(const Tensor& input, const Selection& selection);

/// `count` slices along `axis`: the i-th is the one at `position_of(i)`, which is in range.
Tensor take_mapped(const Tensor& input, int axis, int count, FunctionRef<int(int)> position_of);

/// A copy of `input` in which `source`, broadcast and cast, replaces what is picked. Of repeats, the last wins.
Tensor put(const Tensor& input, const Selection& selection, const Tensor& source);

/// Like `put`, but it adds, and so do repeats.
Tensor put_add(const Tensor& input, const Selection& selection, const Tensor& source);

/// `put` in place. It records nothing, and `source` may overlap `target`.
void put_into(const Tensor& target, const Selection& selection, const Tensor& source);

/// `put_add` in place, on a contiguous `target` of a compute type that nothing else reads. It is recorded.
Tensor put_add_into(const Tensor& target, const Selection& selection, const Tensor& source);

/// Indices that a user gave, as contiguous int64. Throws a DTypeError unless they are integers.
Tensor as_indices(const Tensor& indices, const char* name);

/// Those indices as positions on an axis of `size`. Throws for one out of range; a negative one is, unless it `wraps`.
Tensor checked_positions(const Tensor& indices, int size, const char* name, bool wraps = false);

/// The positions of the nonzero elements of `mask`, in row-major order.
Tensor true_positions(const Tensor& mask);

/// The indices of contiguous row-major offsets into `shape`, as int64 [count, rank].
Tensor unravelled(const Tensor& offsets, const Shape& shape);

}  // namespace fourlane::ops
