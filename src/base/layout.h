#pragma once

#include "base/shape.h"

namespace fourlane {

/// Where a tensor's elements lie in its storage. Everything counts elements; a stride may be zero or negative.
struct Layout {
  Shape shape;
  Dims strides;
  int offset = 0;

  /// Row-major.
  static Layout contiguous(const Shape& shape);

  [[nodiscard]] int rank() const { return shape.size(); }
  [[nodiscard]] bool is_contiguous() const;
  /// Whether several indices may name one element, as after `expand` or `unfold`.
  [[nodiscard]] bool has_repeats() const;

  /// Repeats elements to reach `target`, or throws a ShapeError.
  [[nodiscard]] Layout broadcast_to(const Shape& target) const;
  /// Axis i of the result is axis `order[i]` of this. Axes that are left out stay at index 0.
  [[nodiscard]] Layout permuted(const Dims& order) const;
  /// The first `count` axes alone.
  [[nodiscard]] Layout leading(int count) const { return permuted(Dims::iota(count)); }
  /// The same elements in the same order, over as few axes as possible, but at least one.
  [[nodiscard]] Layout coalesced() const;

  /// The place in storage of the element that is `index`-th in row-major order.
  [[nodiscard]] int offset_of(int index) const;
};

/// Visits a layout that is not empty in row-major order, a run along its last axis at a time.
class Cursor {
 public:
  /// Starts at the `index`-th element. Runs are longest if `layout` is coalesced; it must outlive the cursor.
  Cursor(const Layout& layout, int index);

  [[nodiscard]] int offset() const { return row_offset_ + column_ * stride_; }
  [[nodiscard]] int stride() const { return stride_; }
  /// The elements left before the stride no longer leads to the next one.
  [[nodiscard]] int run() const { return columns_ - column_; }

  /// Moves on by at most `run()` elements.
  void advance(int count) {
    column_ += count;
    if (column_ == columns_) next_row();
  }

 private:
  void next_row();

  const Layout* layout_;
  std::array<int, kMaxRank> position_{};
  int row_offset_;
  int columns_;
  int stride_;
  int column_;
};

}  // namespace fourlane
