#include "kernels/max_pool.h"

#include "kernels/order.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::I32x4;
using simd::kLanes;
using simd::U32x4;

F32x4 load_every(const float* source, ptrdiff_t stride) {
  if (stride == 1) return simd::load(source);
  if (stride == 2) return simd::even_lanes(simd::load(source), simd::load(source + kLanes));
  return F32x4{source[0], source[stride], source[2 * stride], source[3 * stride]};
}

// The maximum down each column of one row of windows.
void fold_rows(float* folded, const float* plane, const Windows& rows, int row, int width) {
  const int64_t begin = rows.begin(row);
  const int64_t end = rows.end(row);
  for (int x = 0; x < width; x += kLanes) {
    F32x4 greatest = simd::constant<-simd::kInfinity>();
    for (int64_t y = begin; y < end; y += rows.dilation)
      greatest = simd::maximum(greatest, simd::load(plane + y * width + x));
    simd::store_first(folded + x, greatest, width - x);
  }
}

void fold_columns(float* output, const float* padded, const Windows& columns) {
  const Windows windows = columns;
  for (int x = 0; x < windows.count; x += kLanes) {
    const float* const first = padded + static_cast<ptrdiff_t>(x) * windows.stride;
    F32x4 greatest = simd::constant<-simd::kInfinity>();
    for (ptrdiff_t k = 0; k < windows.kernel; ++k) {
      greatest = simd::maximum(greatest, load_every(first + k * windows.dilation, windows.stride));
    }
    simd::store_first(output + x, greatest, windows.count - x);
  }
}

// Keys are compared in place of elements: that serves every dtype, and needs no branch.
void find_in_plane(int* positions, const int64_t* keys, int base, const PlaneWindows& windows) {
  const Windows rows = windows[0];
  const Windows columns = windows[1];
  for (int row = 0; row < rows.count; ++row) {
    const int64_t top = rows.begin(row);
    const int64_t bottom = rows.end(row);
    for (int column = 0; column < columns.count; ++column) {
      const int64_t left = columns.begin(column);
      const int64_t right = columns.end(column);
      const bool is_empty = top >= bottom || left >= right;
      int64_t best = top * columns.size + left;
      int64_t best_key = INT64_MAX;
      for (int64_t y = top; y < bottom; y += rows.dilation) {
        for (int64_t place = y * columns.size + left; place < y * columns.size + right; place += columns.dilation) {
          best = keys[place] < best_key ? place : best;
          best_key = std::min(best_key, keys[place]);
        }
      }
      *positions++ = is_empty ? -1 : base + static_cast<int>(best);
    }
  }
}

// The same for float32, four neighbouring windows at a time. It steps through the padding at their sides.
void find_in_floats(int* positions, const float* input, int base, const PlaneWindows& windows) {
  const Windows rows = windows[0];
  const Windows columns = windows[1];
  for (int row = 0; row < rows.count; ++row, positions += columns.count) {
    const int64_t top = rows.begin(row);
    const int64_t bottom = rows.end(row);
    for (int column = 0; column < columns.count; column += kLanes) {
      // Unsigned, so that one comparison finds the padding on both sides.
      const U32x4 lefts = (U32x4{0, 1, 2, 3} + static_cast<uint32_t>(column)) * static_cast<uint32_t>(columns.stride) -
                          static_cast<uint32_t>(columns.padding);
      I32x4 best = simd::constant<-1, I32x4>();
      F32x4 greatest{};
      for (int64_t y = top; y < bottom; y += rows.dilation) {
        const auto start = static_cast<uint32_t>(base + y * columns.size);
        U32x4 x = lefts;
        for (int tap = 0; tap < columns.kernel; ++tap, x += static_cast<uint32_t>(columns.dilation)) {
          const I32x4 inside = x < static_cast<uint32_t>(columns.size);
          const I32x4 at = inside & std::bit_cast<I32x4>(x + start);
          const F32x4 value{input[at[0]], input[at[1]], input[at[2]], input[at[3]]};
          const I32x4 wins = inside & ((best < 0) | (~(value <= greatest) & (greatest == greatest)));
          best = wins ? at : best;
          greatest = wins ? value : greatest;
        }
      }
      for (int lane = 0; lane < std::min(kLanes, columns.count - column); ++lane) positions[column + lane] = best[lane];
    }
  }
}

}  // namespace

void max_pool(float* output, const float* input, int planes, const PlaneWindows& windows) {
  const Windows& rows = windows[0];
  const Windows& columns = windows[1];
  // Room for the row, and for the windows of a last vector that is only partly used.
  const int64_t reach =
      std::max<int64_t>(columns.padded_end(columns.count - 1) + int64_t{kLanes} * columns.stride, columns.size);
  const int64_t padded_width = columns.padding + reach;
  const WorkerScratch<float> scratch(padded_width);
  const int64_t cost = int64_t{columns.size} * rows.kernel / 2 + int64_t{columns.count} * columns.kernel;
  parallel_for(planes * rows.count, cost, [&](int begin, int end, int worker) {
    float* const padded = scratch[worker];
    std::fill_n(padded, static_cast<size_t>(padded_width), -simd::kInfinity);
    for (int item = begin; item < end; ++item) {
      const float* const plane = input + item / rows.count * rows.size * columns.size;
      fold_rows(padded + columns.padding, plane, rows, item % rows.count, columns.size);
      fold_columns(output + item * columns.count, padded, columns);
    }
  });
}

void max_pool_positions(int* positions, const void* input, DType dtype, int planes, const PlaneWindows& windows) {
  const int inputs = windows[0].size * windows[1].size;
  const int outputs = windows[0].count * windows[1].count;
  const bool by_vectors = dtype == DType::kFloat32 && windows[1].kernel <= windows[1].size;
  const WorkerScratch<int64_t> keys(by_vectors ? 0 : inputs);
  parallel_for(planes, int64_t{10} * inputs, [&](int begin, int end, int worker) {
    for (int plane = begin; plane < end; ++plane) {
      if (by_vectors) {
        find_in_floats(positions + plane * outputs, static_cast<const float*>(input), plane * inputs, windows);
        continue;
      }
      order_keys(keys[worker], advance(input, dtype, plane * inputs), 1, dtype, inputs, Order::kDescending);
      find_in_plane(positions + plane * outputs, keys[worker], plane * inputs, windows);
    }
  });
}

}  // namespace fourlane::kernels
