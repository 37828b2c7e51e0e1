#pragma once

#include "kernels/sparse/matrix.h"
#include "runtime/allocator.h"

// An offset is a block's row-major place in the grid of blocks.
namespace fourlane::kernels::sparse {

/// The entries of a grid, by row. Within a row they keep the order in which they were given.
class RowIndex {
 public:
  RowIndex() = default;
  /// Entry i has slot i.
  static RowIndex of(const int64_t* offsets, int count, int rows, int columns);

  [[nodiscard]] RowIndex transposed() const;
  /// The inverse of `of`.
  void write_offsets(int64_t* offsets) const;

  [[nodiscard]] const int* starts() const { return starts_.data(); }
  [[nodiscard]] const Entry* entries() const { return entries_.data(); }
  [[nodiscard]] size_t bytes() const { return starts_.size() * sizeof(int) + entries_.size() * sizeof(Entry); }

 private:
  template <typename ForEach>
  static RowIndex sort(int count, int rows, int columns, ForEach for_each);
  template <typename Visit>
  void visit(Visit action) const;

  Buffer<int> starts_;
  Buffer<Entry> entries_;
  int rows_ = 0;
  int columns_ = 0;
};

/// Copies `count` blocks of `height` runs of `run` bytes to their offsets in a dense array whose rows are `runs` runs.
void spread_blocks(void* dense, const void* blocks, const int64_t* offsets, int count, int height, size_t run,
                   size_t runs);

struct Repeat {
  int first = -1;
  int second = -1;
};

/// Two places that hold the same offset, or -1 for both if all differ.
Repeat find_repeat(const int64_t* offsets, int count);

}  // namespace fourlane::kernels::sparse
