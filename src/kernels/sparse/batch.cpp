#include <algorithm>
#include <cstring>

#include "kernels/gemm/pack.h"
#include "kernels/sparse/product.h"
#include "runtime/pool.h"
#include "simd/vector.h"

// The input is packed into panels, transposed, so that a weight is broadcast and meets consecutive input rows. A
// register tile sums over a whole block row before it is stored.
namespace fourlane::kernels::sparse {
namespace {

using simd::F32x4;
using simd::kLanes;

// Two multiply-adds a cycle, each taking four, need eight independent sums. Blocks that have rows to share the
// input's loads get them as kTallRows rows by a panel of 8; the others as 1 row by a panel of 32. A task has
// that many input rows too, so that its weights are reused from the cache.
constexpr int kWidePanel = 32;

/// Sums rows from `inner` on of a block row against one panel, into rows of `sums` that are kWidePanel apart.
using Tile = void (*)(float* sums, const float* panel, const BlockRows& weights, int block_row, int inner);

template <int kRows, int kPanel>
struct Sums {
  static constexpr int kVectors = kPanel / kLanes;
  F32x4 totals[kRows][kVectors]{};

  [[gnu::always_inline]] void add(const float* inputs, const float* weight, int row_stride) {
    simd::unrolled<kRows>([&](int row) {
      const F32x4 factor = simd::splat(weight[row * row_stride]);
      simd::unrolled<kVectors>(
          [&](int i) { totals[row][i] = simd::multiply_add(factor, simd::load(inputs + i * kLanes), totals[row][i]); });
    });
  }

  [[gnu::always_inline]] void store(float* sums) const {
    simd::unrolled<kRows>([&](int row) {
      simd::unrolled<kVectors>([&](int i) { simd::store(sums + row * kWidePanel + i * kLanes, totals[row][i]); });
    });
  }
};

// With kRowStride known (0 if it is not), the rows of a block are constant offsets from one pointer.
template <int kRows, int kPanel, int kRowStride = 0>
void block_tile(float* sums, const float* panel, const BlockRows& weights, int block_row, int inner) {
  const int width = weights.width;
  const int row_stride = kRowStride != 0 ? kRowStride : (weights.is_column_major ? 1 : width);
  const int column_stride = weights.is_column_major ? weights.height : 1;
  const int block_size = weights.height * width;
  const float* const values = weights.values + inner * row_stride;
  Sums<kRows, kPanel> tile;
  for (const Entry *entry = weights.begin(block_row), *end = weights.end(block_row); entry != end; ++entry) {
    const float* weight = values + entry->slot * block_size;
    const float* inputs = panel + entry->column * (width * kPanel);
    const float* const inputs_end = inputs + width * kPanel;
    do {
      tile.add(inputs, weight, row_stride);
      weight += column_stride;
      inputs += kPanel;
    } while (inputs != inputs_end);
  }
  tile.store(sums);
}

template <int kPanel>
void element_tile(float* sums, const float* panel, const BlockRows& weights, int row, int /*inner*/) {
  Sums<1, kPanel> tile;
  const float* const values = weights.values;
  for (const Entry *entry = weights.begin(row), *end = weights.end(row); entry != end; ++entry) {
    tile.add(panel + entry->column * kPanel, values + entry->slot, 0);
  }
  tile.store(sums);
}

struct Tiling {
  Tile tile;
  int rows;
  int panel;
};

Tile tall_tile(int row_stride) {
  // WebKit, which runs the other builds, is slower with offsets; see simd::hidden_distance.
  switch (simd::kRelaxed ? row_stride : 0) {
    case 1:
      return block_tile<kTallRows, kPanelWidth, 1>;
    case 4:
      return block_tile<kTallRows, kPanelWidth, 4>;
    case 8:
      return block_tile<kTallRows, kPanelWidth, 8>;
    case 16:
      return block_tile<kTallRows, kPanelWidth, 16>;
    case 32:
      return block_tile<kTallRows, kPanelWidth, 32>;
    default:
      return block_tile<kTallRows, kPanelWidth>;
  }
}

Tiling choose_tiling(const BlockRows& weights, int rows) {
  if (weights.height % kTallRows == 0) {
    return {tall_tile(weights.is_column_major ? 1 : weights.width), kTallRows, kPanelWidth};
  }
  const bool has_elements = weights.height == 1 && weights.width == 1;
  if (rows <= kPanelWidth) {
    return {has_elements ? element_tile<kPanelWidth> : block_tile<1, kPanelWidth>, 1, kPanelWidth};
  }
  return {has_elements ? element_tile<kWidePanel> : block_tile<1, kWidePanel>, 1, kWidePanel};
}

void pack(float* panels, int panel, const Matrix& columns, int depth, int count) {
  if (panel == kPanelWidth) {
    pack_panels(panels, columns, depth, count);
    return;
  }
  if (count < panel) std::memset(panels, 0, sizeof(float) * depth * panel);
  pack_rows(panels, panel, columns, depth, count);
}

}  // namespace

void multiply_batch(const Output& output, const float* input, int rows, const BlockRows& weights) {
  const Tiling tiling = choose_tiling(weights, rows);
  const size_t depth = weights.columns;
  const Buffer<float> panels(round_up<int64_t>(rows, tiling.panel) * weights.columns);
  const int row_tasks = divide_up(rows, kWidePanel);
  parallel_for(row_tasks, int64_t{kWidePanel} * weights.columns, [&](int begin, int end, int /*worker*/) {
    for (int task = begin; task < end; ++task) {
      const int first = task * kWidePanel;
      pack(panels.data() + first * depth, tiling.panel, {input + first * depth, DType::kFloat32, 1, weights.columns},
           weights.columns, std::min(kWidePanel, rows - first));
    }
  });

  const int column_tasks = divide_up(weights.rows, kTaskColumns);
  const int64_t task_cost = weights.row_cost() * kTaskColumns * divide_up(std::min(rows, kWidePanel), kPanelWidth);
  parallel_for(row_tasks * column_tasks, task_cost, [&](int begin, int end, int /*worker*/) {
    alignas(16) float sums[kTaskColumns * kWidePanel];
    for (int task = begin; task < end; ++task) {
      Region region{task / column_tasks * kWidePanel, task % column_tasks * kTaskColumns, 0, 0};
      region.rows = std::min(kWidePanel, rows - region.row);
      region.columns = std::min(kTaskColumns, weights.rows - region.column);
      for (int row = 0; row < region.rows; row += tiling.panel) {
        const float* const panel = panels.data() + (region.row + row) * depth;
        RowCursor cursor(weights, region.column);
        for (int column = 0; column < region.columns; column += tiling.rows, cursor.advance(tiling.rows)) {
          tiling.tile(sums + column * kWidePanel + row, panel, weights, cursor.block_row, cursor.inner);
        }
      }
      finish_transposed(output, region, sums, kWidePanel);
    }
  });
}

}  // namespace fourlane::kernels::sparse
