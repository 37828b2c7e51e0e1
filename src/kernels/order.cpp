#include "kernels/order.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/convert.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

// Elements are read, or passed over, this many at a time.
constexpr int kBlock = 32;
constexpr int kLongestInsertionSort = 48;

constexpr int64_t kInfinityBits = int64_t{0x7FF0} << 48;
constexpr int64_t kNanKey = int64_t{0x7FF8} << 48;

struct Entry {
  int64_t key;
  int index;
};

void insertion_sort(Entry* entries, int count) {
  for (int i = 1; i < count; ++i) {
    const Entry entry = entries[i];
    int place = i;
    for (; place > 0 && entries[place - 1].key > entry.key; --place) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// A stable radix sort, which skips the bits that all keys share: most of them, unless the dtype has 64. It moves the
// entries between the two arrays, and swaps the pointers to match.
[[gnu::noinline]] void sort_entries(Entry*& entries, Entry*& spare, int count) {
  if (count <= kLongestInsertionSort) {
    insertion_sort(entries, count);
    return;
  }
  int64_t least = entries[0].key;
  for (int i = 1; i < count; ++i) least = std::min(least, entries[i].key);
  const auto distance = [least](const Entry& entry) {
    return static_cast<uint64_t>(entry.key) - static_cast<uint64_t>(least);
  };
  uint64_t varying = 0;
  for (int i = 0; i < count; ++i) varying |= distance(entries[i]);
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    varying &= ~(uint64_t{0xFF} << shift);
    const Entry* const source = entries;
    Entry* const target = spare;
    std::array<int, 256> starts{};
    for (int i = 0; i < count; ++i) ++starts[(distance(source[i]) >> shift) & 0xFF];
    int total = 0;
    for (int& start : starts) total += std::exchange(start, total);
    for (int i = 0; i < count; ++i) target[starts[(distance(source[i]) >> shift) & 0xFF]++] = source[i];
    std::swap(entries, spare);
  }
}

// The start of the first block from `start` on that may hold something to put before `bar`.
int skip_blocks(const float* row, int start, int size, float bar, Order order) {
  const simd::F32x4 sign = simd::splat(order == Order::kDescending ? 1 : -1);
  const simd::F32x4 limit = sign * bar;
  for (; start <= size - kBlock; start += kBlock) {
    simd::I32x4 loses = sign * simd::load(row + start) <= limit;
#pragma GCC unroll 8
    for (int i = simd::kLanes; i < kBlock; i += simd::kLanes) loses &= sign * simd::load(row + start + i) <= limit;
    if (simd::any(~loses)) break;
  }
  return start;
}

// Collects candidates until there are twice the `wanted`, sorts them, and from then on takes only those that beat
// the last one kept. Returns the array that holds the result.
const Entry* rank_row(const void* row, int stride, DType dtype, int size, int wanted, Order order, Entry* entries,
                      Entry* spare) {
  int count = 0;
  bool has_bar = false;
  std::array<int64_t, kBlock> keys;
  for (int start = 0, block = 0; start < size; start += block) {
    if (has_bar && dtype == DType::kFloat32 && stride == 1) {
      const auto* const values = static_cast<const float*>(row);
      start = skip_blocks(values, start, size, values[entries[wanted - 1].index], order);
    }
    block = std::min(kBlock, size - start);
    order_keys(keys.data(), advance(row, dtype, start * stride), stride, dtype, block, order);
    for (int i = 0; i < block; ++i) {
      if (has_bar && keys[i] >= entries[wanted - 1].key) continue;
      if (wanted == 1) {
        count = 0;
        has_bar = true;
      }
      entries[count++] = {keys[i], start + i};
    }
    if (count / 2 >= wanted) {
      sort_entries(entries, spare, count);
      count = wanted;
      has_bar = true;
    }
  }
  sort_entries(entries, spare, count);
  return entries;
}

// Quickselect for several ranks at once. `wanted_before[i]` counts the wanted ranks below i.
void select_entries(Entry* entries, int begin, int end, const int* wanted_before) {
  // Pivots look random, so that no order which data has by itself takes quadratic time.
  auto chance = static_cast<uint32_t>(begin);
  while (end - begin > 1 && wanted_before[end] > wanted_before[begin]) {
    chance = chance * 0x9E3779B1U + 0x7F4A7C15U;
    std::swap(entries[begin + static_cast<int>(uint64_t{chance} * (end - begin) >> 32)], entries[end - 1]);
    const Entry pivot = entries[end - 1];
    int split = begin;
    for (int i = begin; i < end - 1; ++i) {
      const Entry entry = entries[i];
      entries[i] = entries[split];
      entries[split] = entry;
      // Without a branch on the comparison, which is not predictable.
      split += static_cast<int>(entry.key < pivot.key) |
               (static_cast<int>(entry.key == pivot.key) & static_cast<int>(entry.index < pivot.index));
    }
    std::swap(entries[split], entries[end - 1]);
    // Only the shorter side recurses, which keeps the stack small.
    if (split - begin < end - split) {
      select_entries(entries, std::exchange(begin, split + 1), split, wanted_before);
    } else {
      select_entries(entries, split + 1, std::exchange(end, split), wanted_before);
    }
  }
}

// Fills `entries` from a row. Returns where its first NaN is, and stops there; or -1.
int read_entries(Entry* entries, const void* row, int stride, DType dtype, int size) {
  std::array<int64_t, kBlock> keys;
  for (int i = 0; i < size; ++i) {
    if (i % kBlock == 0) {
      const int block = std::min(kBlock, size - i);
      order_keys(keys.data(), advance(row, dtype, i * stride), stride, dtype, block, Order::kAscending);
    }
    entries[i] = {keys[i % kBlock], i};
    if (entries[i].key == kNanKey && is_float(dtype)) return i;
  }
  return -1;
}

}  // namespace

[[gnu::noinline]] void order_keys(int64_t* keys, const void* source, int stride, DType dtype, int count, Order order) {
  const bool floats = is_float(dtype);
  converter(floats ? DType::kFloat64 : DType::kInt64, dtype)(keys, 1, source, stride, count);
  const int64_t nan_key = order == Order::kAscendingNanFirst ? -kNanKey : kNanKey;
  const int64_t reversal = order == Order::kDescending ? -1 : 0;
  for (int i = 0; i < count; ++i) {
    auto key = simd::load<int64_t>(keys + i);
    if (floats) {
      // Sign and magnitude become two's complement, which also makes the two zeros equal.
      const int64_t magnitude = key & INT64_MAX;
      const int64_t sign = key >> 63;
      key = magnitude > kInfinityBits ? nan_key : (magnitude ^ sign) - sign;
    }
    keys[i] = key ^ reversal;
  }
}

void rank_rows(const Strided& indices, const Strided& rows, Order order) {
  const int last = rows.layout.rank() - 1;
  const int size = rows.layout.shape[last];
  const int wanted = indices.layout.shape[last];
  const Layout sources = rows.layout.leading(last).coalesced();
  const Layout targets = indices.layout.leading(last).coalesced();
  const int count = element_count(sources.shape);
  // Scratch goes to shares of the rows, not to threads, so that one long row needs it only once. The padding keeps
  // shares out of each other's cache lines.
  const int shares = std::min(count, thread_count());
  const int64_t capacity = std::min<int64_t>(size, int64_t{2} * wanted) + kBlock;
  const Buffer<Entry> scratch(2 * capacity * shares);
  parallel_for(shares, int64_t{count / shares} * (size + int64_t{30} * wanted),
               [&](int begin, int end, int /*worker*/) {
                 Entry* const entries = scratch.data() + 2 * capacity * begin;
                 const auto stop = static_cast<int>(int64_t{count} * end / shares);
                 for (auto row = static_cast<int>(int64_t{count} * begin / shares); row < stop; ++row) {
                   const Entry* const ranked = rank_row(rows.at(sources.offset_of(row)), rows.layout.strides[last],
                                                        rows.dtype, size, wanted, order, entries, entries + capacity);
                   auto* const target = static_cast<int64_t*>(indices.at(targets.offset_of(row)));
                   for (int i = 0; i < wanted; ++i) target[i * indices.layout.strides[last]] = ranked[i].index;
                 }
               });
}

void select_ranks(int64_t* indices, const Strided& rows, std::span<const double> ranks) {
  const int last = rows.layout.rank() - 1;
  const int size = rows.layout.shape[last];
  const Layout sources = rows.layout.leading(last).coalesced();
  const int count = element_count(sources.shape);
  const Buffer<int> wanted_before(size + int64_t{1});
  std::fill_n(wanted_before.data(), size + int64_t{1}, 0);
  for (const double rank : ranks) wanted_before[static_cast<int>(rank) + 1] = 1;
  for (int i = 0; i < size; ++i) wanted_before[i + 1] += wanted_before[i];

  const int shares = std::min(count, thread_count());
  const int64_t capacity = int64_t{size} + kBlock;
  const Buffer<Entry> scratch(capacity * shares);
  parallel_for(shares, int64_t{count / shares} * size * 16, [&](int begin, int end, int /*worker*/) {
    Entry* const entries = scratch.data() + capacity * begin;
    const auto stop = static_cast<int>(int64_t{count} * end / shares);
    for (auto row = static_cast<int>(int64_t{count} * begin / shares); row < stop; ++row) {
      const int nan =
          read_entries(entries, rows.at(sources.offset_of(row)), rows.layout.strides[last], rows.dtype, size);
      if (nan < 0) select_entries(entries, 0, size, wanted_before.data());
      int64_t* target = indices + row * ranks.size();
      for (const double rank : ranks) *target++ = nan < 0 ? entries[static_cast<int>(rank)].index : nan;
    }
  });
}

}  // namespace fourlane::kernels
