#include "kernels/gemm/micro_kernel.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/gemm/pack.h"
#include "simd/byte_dot.h"

namespace fourlane::kernels {
namespace {

using simd::as;
using simd::kLanes;
using simd::unrolled;

// The kinds of number that a tile multiplies. `Left` is what one step of depth takes from a row.

struct Floats {
  using Left = float;
  using Vector = simd::F32x4;
  static constexpr int kRows = kTileRows;
  static Vector splat(Left value) { return simd::splat(value); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return simd::multiply_add(a, b, sum); }
};

struct Doubles {
  using Left = double;
  using Vector = simd::F64x2;
  static constexpr int kRows = kTileRows;
  static Vector splat(Left value) { return Vector{value, value}; }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return simd::multiply_add(a, b, sum); }
};

struct Integers {
  using Left = uint32_t;
  using Vector = simd::U32x4;  // Unsigned, so that overflow wraps.
  static Vector splat(Left value) { return Vector{value, value, value, value}; }
};

struct WordPairs : Integers {
  static constexpr int kRows = 5;
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    return sum + as<Vector>(simd::dot_pairs(as<simd::I16x8>(a), as<simd::I16x8>(b)));
  }
};

struct ByteQuads : Integers {
  [[maybe_unused]] static constexpr int kRows = 6;
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    return as<Vector>(simd::dot_add(as<simd::I8x16>(a), as<simd::I8x16>(b), as<simd::I32x4>(sum)));
  }
};

template <typename Numbers, int kRows>
class Tile {
 public:
  /// Adds the outer product of `left(row)` and one step of a panel.
  template <typename Left>
  [[gnu::always_inline]] void accumulate(Left left, const float* panel) {
    const auto low = simd::load<Vector>(panel);
    const auto high = simd::load<Vector>(panel + kLanes);
    unrolled<kRows>([&](int row) {
      const Vector value = Numbers::splat(left(row));
      low_[row] = Numbers::multiply_add(value, low, low_[row]);
      high_[row] = Numbers::multiply_add(value, high, high_[row]);
    });
  }

  [[gnu::always_inline]] void store(float* sums, ptrdiff_t stride) const {
    unrolled<kRows>([&](int row) {
      simd::store(sums, low_[row]);
      simd::store(sums + kLanes, high_[row]);
      sums += stride;
    });
  }

 private:
  using Vector = typename Numbers::Vector;
  std::array<Vector, kRows> low_{};
  std::array<Vector, kRows> high_{};
};

// Steps of depth per loop. They share their address arithmetic, which counts when another thread has half the core.
// Every step has an exit: without one the compiler regroups the steps by sum, and the tile spills.
template <typename Numbers, int kRows>
constexpr int kSteps = kRows < 4 ? 1 : (std::same_as<Numbers, Floats> ? 8 : 4);

/// Calls `step(0)` to `step(kCount - 1)`, until one gives true. An unrolled loop with exits would keep its counter.
template <int kCount, typename Step>
[[gnu::always_inline]] inline bool until_true(Step step) {
  return [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) __attribute__((always_inline)) {
    return (step(kIndex) || ...);
  }(std::make_integer_sequence<int, kCount>());
}

template <typename Numbers, int kRows>
[[gnu::noinline]] void tile_of_rows(float* sums, ptrdiff_t sums_stride, const void* first, ptrdiff_t stride,
                                    const float* panel, int depth) {
  using Left = typename Numbers::Left;
  constexpr int kCount = kSteps<Numbers, kRows>;
  Tile<Numbers, kRows> tile;
  const size_t step_bytes = simd::hidden_distance<sizeof(Left)>();
  std::array<const char*, kRows> rows{static_cast<const char*>(first)};
  unrolled<kRows - 1>([&](int row) { rows[row + 1] = rows[row] + stride * sizeof(Left); });
  const size_t end = depth * step_bytes;
  size_t at = 0;
  while (!until_true<kCount>([&](int k) __attribute__((always_inline)) {
    tile.accumulate([&](int row) { return simd::load<Left>(rows[row] + at); }, panel + k * kPanelWidth);
    at += step_bytes;
    return at == end;
  })) {
    panel += kCount * kPanelWidth;
  }

  tile.store(sums, sums_stride);
}

template <int kRows>
[[gnu::noinline]] void tile_of_columns(float* sums, const float* left, ptrdiff_t stride, const float* panel,
                                       int depth) {
  constexpr int kCount = kSteps<Floats, kRows>;
  Tile<Floats, kRows> tile;
  const size_t row_bytes = simd::hidden_distance<sizeof(float)>();
  const auto* column = reinterpret_cast<const char*>(left);
  while (!until_true<kCount>([&](int k) __attribute__((always_inline)) {
    tile.accumulate([&](int row) { return simd::load<float>(column + row * row_bytes); }, panel + k * kPanelWidth);
    column += stride * sizeof(float);
    return --depth == 0;
  })) {
    panel += kCount * kPanelWidth;
  }
  tile.store(sums, kPanelWidth);
}

/// Entry i is the kernel for i + 1 rows.
constexpr auto kColumnTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{tile_of_columns<kIndex + 1>...};
}(std::make_integer_sequence<int, kTileRows>());

/// A tile of under 4 rows waits on its own sums, so the last two tiles share what is left evenly.
int next_tile_rows(int left, int most) {
  if (left <= most) return left;
  return left < 2 * most ? (left + 1) / 2 : most;
}

/// Float32 has a tile of every height. The others save the download of those between 3 rows and all.
template <typename Numbers>
constexpr MicroKernel kKernelOf = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  constexpr auto kHeight = [](int rows) {
    return std::same_as<Numbers, Floats> || rows == Numbers::kRows ? rows : std::min(rows, 3);
  };
  return MicroKernel{sizeof(typename Numbers::Left),
                     Numbers::kRows,
                     {{{kHeight(kIndex + 1), tile_of_rows<Numbers, kHeight(kIndex + 1)>}...}}};
}(std::make_integer_sequence<int, Numbers::kRows>());

}  // namespace

const MicroKernel& float32_kernel() { return kKernelOf<Floats>; }
const MicroKernel& float64_kernel() { return kKernelOf<Doubles>; }
const MicroKernel& word_pair_kernel() { return kKernelOf<WordPairs>; }
const MicroKernel& byte_quad_kernel() { return kKernelOf<std::conditional_t<simd::kHasByteDot, ByteQuads, WordPairs>>; }

void MicroKernel::multiply(float* sums, ptrdiff_t sums_stride, const void* left, ptrdiff_t stride, int rows,
                           const float* panels, int panel_count, int depth) const {
  for (int row = 0; row < rows;) {
    const auto [height, tile] = tiles[next_tile_rows(rows - row, most_rows) - 1];
    const void* const first = static_cast<const char*>(left) + row * stride * left_bytes;
    for (int panel = 0; panel < panel_count; ++panel) {
      tile(sums + row * sums_stride + panel * kPanelWidth, sums_stride, first, stride,
           panels + panel * depth * kPanelWidth, depth);
    }
    row += height;
  }
}

void multiply_rows(float* sums, ptrdiff_t sums_stride, const float* left, ptrdiff_t stride, int rows,
                   const float* panels, int panel_count, int depth) {
  float32_kernel().multiply(sums, sums_stride, left, stride, rows, panels, panel_count, depth);
}

void multiply_columns(float* sums, const float* left, ptrdiff_t stride, int rows, const float* panel, int depth) {
  for (int row = 0; row < rows;) {
    const int count = next_tile_rows(rows - row, kTileRows);
    kColumnTiles[count - 1](sums + row * kPanelWidth, left + row, stride, panel, depth);
    row += count;
  }
}

}  // namespace fourlane::kernels
