#include "kernels/positions.h"

namespace fourlane::kernels {

int narrow_indices(int* positions, const int64_t* indices, int count, int size, bool wraps) {
  for (int i = 0; i < count; ++i) {
    const int64_t position = wraps && indices[i] < 0 ? indices[i] + size : indices[i];
    if (position < 0 || position >= size) return i;
    positions[i] = static_cast<int>(position);
  }
  return count;
}

int count_set(const uint8_t* flags, int size) {
  int count = 0;
  for (int i = 0; i < size; ++i) count += flags[i] != 0 ? 1 : 0;
  return count;
}

void find_set(int* positions, int count, const uint8_t* flags) {
  // Without a branch on the flag, which is rarely predictable.
  for (int i = 0, found = 0; found < count; ++i) {
    positions[found] = i;
    found += flags[i] != 0 ? 1 : 0;
  }
}

void offset_positions(int* positions, int stride, const Layout& places) {
  Cursor cursor(places, 0);
  const int columns = cursor.run();
  for (int row = element_count(places.shape) / columns; row > 0; --row, cursor.advance(columns)) {
    const int start = cursor.offset();
    const int step = cursor.stride();
    for (int i = 0; i < columns; ++i, ++positions) *positions = *positions * stride + start + i * step;
  }
}

void unravel(int64_t* indices, const int64_t* offsets, int count, const Shape& shape) {
  for (int i = 0; i < count; ++i, indices += shape.size()) {
    int64_t offset = offsets[i];
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      indices[axis] = offset % shape[axis];
      offset /= shape[axis];
    }
  }
}

void set_one_hot(int64_t* rows, const int* positions, int count, int classes) {
  for (int i = 0; i < count; ++i, rows += classes) rows[positions[i]] = 1;
}

}  // namespace fourlane::kernels
