#include "kernels/sparse/index.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

namespace fourlane::kernels::sparse {

// A counting sort of what `for_each(action)` lists as action(row, entry).
template <typename ForEach>
RowIndex RowIndex::sort(int count, int rows, int columns, ForEach for_each) {
  RowIndex index;
  index.starts_ = Buffer<int>(int64_t{rows} + 2);
  index.entries_ = Buffer<Entry>(count);
  index.rows_ = rows;
  index.columns_ = columns;
  int* const starts = index.starts_.data();
  Entry* const entries = index.entries_.data();
  std::memset(starts, 0, index.starts_.size() * sizeof(int));
  // Counts go two places on, so that filling moves the start of each row to one place on: its end.
  for_each([&](int row, Entry /*entry*/) { ++starts[row + 2]; });
  for (int row = 0; row < rows; ++row) starts[row + 2] += starts[row + 1];
  for_each([&](int row, Entry entry) { entries[starts[row + 1]++] = entry; });
  return index;
}

template <typename Visit>
void RowIndex::visit(Visit action) const {
  const Entry* entry = entries();
  for (int row = 0; row < rows_; ++row) {
    for (const Entry* const end = entries() + starts_[row + 1]; entry != end; ++entry) action(row, *entry);
  }
}

RowIndex RowIndex::of(const int64_t* offsets, int count, int rows, int columns) {
  return sort(count, rows, columns, [&](auto action) {
    for (int slot = 0; slot < count; ++slot) {
      action(static_cast<int>(offsets[slot] / columns), Entry{static_cast<int>(offsets[slot] % columns), slot});
    }
  });
}

RowIndex RowIndex::transposed() const {
  return sort(starts_[rows_], columns_, rows_,
              [&](auto action) { visit([&](int row, Entry entry) { action(entry.column, Entry{row, entry.slot}); }); });
}

void RowIndex::write_offsets(int64_t* offsets) const {
  visit([&](int row, Entry entry) { offsets[entry.slot] = int64_t{row} * columns_ + entry.column; });
}

void spread_blocks(void* dense, const void* blocks, const int64_t* offsets, int count, int height, size_t run,
                   size_t runs) {
  const auto* source = static_cast<const char*>(blocks);
  for (int block = 0; block < count; ++block) {
    const auto cell = static_cast<size_t>(offsets[block]);
    for (int row = 0; row < height; ++row, source += run) {
      std::memcpy(static_cast<char*>(dense) + ((cell / runs * height + row) * runs + cell % runs) * run, source, run);
    }
  }
}

Repeat find_repeat(const int64_t* offsets, int count) {
  if (std::adjacent_find(offsets, offsets + count, std::greater_equal()) == offsets + count) return {};
  // A hash table of places, at most half full, by Fibonacci hashing.
  const int bits = std::bit_width(static_cast<uint32_t>(count)) + 1;
  const Buffer<int> table(int64_t{1} << bits);
  std::memset(table.data(), -1, table.size() * sizeof(int));
  for (int place = 0; place < count; ++place) {
    auto bucket = static_cast<size_t>(static_cast<uint64_t>(offsets[place]) * 0x9E3779B97F4A7C15U >> (64 - bits));
    for (; table[bucket] >= 0; bucket = (bucket + 1) & (table.size() - 1)) {
      if (offsets[table[bucket]] == offsets[place]) return {table[bucket], place};
    }
    table[bucket] = place;
  }
  return {};
}

}  // namespace fourlane::kernels::sparse
