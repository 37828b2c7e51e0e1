#include "base/layout.h"

#include <cstdlib>

#include "base/error.h"

namespace fourlane {

Layout Layout::contiguous(const Shape& shape) {
  Layout layout{shape, shape};
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    layout.strides[axis] = static_cast<int>(stride);
    // Only an empty tensor reaches the bound, and its strides are never followed.
    stride = std::min(stride * std::max(shape[axis], 1), kMaxElements);
  }
  return layout;
}

bool Layout::is_contiguous() const {
  uint32_t expected = 1;
  bool in_order = true;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 0) return true;
    if (shape[axis] != 1 && static_cast<uint32_t>(strides[axis]) != expected) in_order = false;
    expected *= shape[axis];
  }
  return in_order;
}

bool Layout::has_repeats() const {
  for (int axis = 0; axis < rank(); ++axis) {
    // Each step must pass over all that the axes with smaller steps can reach.
    int64_t reach = 0;
    for (int other = 0; other < rank(); ++other) {
      const int64_t step = std::abs(int64_t{strides[other]});
      if (other != axis && step <= std::abs(int64_t{strides[axis]})) reach += step * (shape[other] - 1);
    }
    if (shape[axis] > 1 && std::abs(strides[axis]) <= reach) return true;
  }
  return false;
}

Layout Layout::broadcast_to(const Shape& target) const {
  Layout result{target, Dims::filled(target.size(), 0), offset};
  const int added = target.size() - rank();
  for (int axis = 0; axis < rank(); ++axis) {
    if (added < 0 || (shape[axis] != 1 && shape[axis] != target[added + axis])) {
      fail(ErrorKind::kShape, "shape {} does not broadcast to {}", shape, target);
    }
    if (shape[axis] == target[added + axis]) result.strides[added + axis] = strides[axis];
  }
  return result;
}

Layout Layout::permuted(const Dims& order) const {
  Layout result{order, order, offset};
  for (int axis = 0; axis < order.size(); ++axis) {
    result.shape[axis] = shape[order[axis]];
    result.strides[axis] = strides[order[axis]];
  }
  return result;
}

Layout Layout::coalesced() const {
  Layout result{{}, {}, offset};
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] == 0) return {{0}, {1}, offset};
  }
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] == 1) continue;
    if (result.rank() > 0 && result.strides.back() == int64_t{shape[axis]} * strides[axis]) {
      result.shape.back() *= shape[axis];
      result.strides.back() = strides[axis];
    } else {
      result.shape.push_back(shape[axis]);
      result.strides.push_back(strides[axis]);
    }
  }
  return result.rank() > 0 ? result : Layout{{1}, {1}, offset};
}

int Layout::offset_of(int index) const {
  int place = offset;
  for (int axis = rank() - 1; axis >= 0 && index > 0; --axis) {
    place += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return place;
}

Cursor::Cursor(const Layout& layout, int index)
    : layout_(&layout),
      row_offset_(layout.offset),
      columns_(layout.shape.back()),
      stride_(layout.strides.back()),
      column_(index % columns_) {
  index /= columns_;
  for (int axis = layout.rank() - 2; axis >= 0; --axis) {
    position_[axis] = index % layout.shape[axis];
    row_offset_ += position_[axis] * layout.strides[axis];
    index /= layout.shape[axis];
  }
}

void Cursor::next_row() {
  column_ = 0;
  for (int axis = layout_->rank() - 2; axis >= 0; --axis) {
    if (position_[axis] + 1 < layout_->shape[axis]) {
      ++position_[axis];
      row_offset_ += layout_->strides[axis];
      return;
    }
    row_offset_ -= position_[axis] * layout_->strides[axis];
    position_[axis] = 0;
  }
}

}  // namespace fourlane
