#include "kernels/quantized/product.h"

#include <algorithm>

#include "kernels/quantized/activations.h"
#include "kernels/quantized/tile.h"
#include "runtime/pool.h"

// Whole tiles of activation rows meet weights that were unpacked once, in one kernel for all formats. The rows that
// are left over, and so the single row of decoding, meet the weights where they lie.
namespace fourlane::kernels::quantized {
namespace {

using simd::as;
using simd::F32x4;
using simd::I16x8;
using simd::I8x16;

// Enough rows that unpacking costs a few percent, and few enough that they stay in the second-level cache.
constexpr int kPassRows = 128;
// The raw sums that gather before an epilogue. They leave half of the first-level cache to the unpacked weights.
constexpr int kSumsCapacity = 4096;

void widen_to_words(WeightGroup* group, int count, bool has_multipliers) {
  for (; count > 0; --count, ++group) {
    // Backwards, because the words overwrite the bytes.
    simd::unrolled<kQuads>([&](int step) {
      const int quad = kQuads - 1 - step;
      const I8x16 bytes = group->codes[quad];
      group->codes[2 * quad] = as<I8x16>(simd::even_bytes_raised(bytes) >> 8);
      group->codes[2 * quad + 1] = as<I8x16>(simd::odd_bytes(bytes));
    });
    if (!has_multipliers) continue;
    simd::unrolled<2>([&](int half) {
      const auto low = as<simd::U32x4>(group->multipliers[half]);
      const auto multiplier = as<I16x8>((low << 16) | (low << 16 >> 16));
      simd::unrolled<kQuads>([&](int step) {
        I8x16& words = group->codes[half * kQuads + step];
        words = as<I8x16>(as<I16x8>(words) * multiplier);
      });
    });
  }
}

void lift_codes(WeightGroup* group, int count, int lift) {
  const simd::U8x16 lifts = simd::U8x16{} + static_cast<uint8_t>(lift);
  for (; count > 0; --count, ++group) {
    simd::unrolled<kQuads>(
        [&](int quad) { group->codes[quad] = as<I8x16>(as<simd::U8x16>(group->codes[quad]) + lifts); });
  }
}

// Bytes have no room for a multiplier, so each half of a group gets a scale of its own. `minimum` is free to keep the
// group's meanwhile.
void scale_for_half(WeightGroup* group, int count, int half) {
  for (; count > 0; --count, ++group) {
    if (half == 0) group->minimum = group->scale;
    group->scale = group->minimum * simd::to_float(group->multipliers[half]);
  }
}

// Starts a tile's sums from what the weights' minimums contribute, over `groups` groups or none.
void start_tile(float* sums, int stride, const ActivationGroup* values, const WeightGroup* weights, int groups) {
  F32x4 totals[kTileRows][kTileStrips]{};
  for (; groups > 0; --groups, values += kTileRows, weights += kTileStrips) {
    simd::unrolled<kTileRows>([&](int row) {
      simd::unrolled<kTileStrips>([&](int strip) {
        F32x4& total = totals[row][strip];
        total = simd::multiply_add(weights[strip].minimum, simd::splat(values[row].sum), total);
      });
    });
  }
  simd::unrolled<kTileRows>([&](int row) { std::memcpy(sums + row * stride, totals[row], sizeof totals[row]); });
}

/// Up to kPassRows rounded activation rows, and how to multiply them.
struct Pass {
  const Output& output;
  const Strips& weights;
  const Kernels& kernels;
  ActivationGroup* values;
  int first_row;
  int rows;

  [[nodiscard]] int tiled_rows() const { return rows / kTileRows * kTileRows; }

  /// In a tile, the groups of the rows alternate, so that the kernel needs one pointer.
  [[nodiscard]] ActivationGroup* values_of(int row) const {
    const int place = row < tiled_rows() ? row % kTileRows : 0;
    return values + static_cast<size_t>(row - place) * weights.groups() + place;
  }

  void multiply_tiles(float* sums, int stride, int strip, WeightGroup* unpacked) const {
    const Format& format = *weights.format;
    const int groups = weights.groups();
    const int last_strip = (weights.rows - 1) / kStripRows;
    for (int i = 0; i < kTileStrips; ++i) {
      format.unpack(unpacked + i, kTileStrips, weights.strip(std::min(strip + i, last_strip)), weights.blocks);
    }
    const bool in_bytes = simd::kHasByteDot && kernels.dot != Dot::kWords;
    if (!in_bytes) widen_to_words(unpacked, groups * kTileStrips, format.has_multipliers);
    if (in_bytes && kernels.lift != 0) lift_codes(unpacked, groups * kTileStrips, kernels.lift);
    const int parts = in_bytes && format.has_multipliers ? 2 : 1;
    const int steps = steps_of(kernels.dot) / parts;
    for (int part = 0; part < parts; ++part) {
      if (parts > 1) scale_for_half(unpacked, groups * kTileStrips, part);
      for (int row = 0; row < tiled_rows(); row += kTileRows) {
        float* const tile = sums + row * stride;
        if (part == 0) start_tile(tile, stride, values_of(row), unpacked, format.has_minimum ? groups : 0);
        kernels.add_tile(tile, stride, values_of(row), unpacked, groups, part * steps, steps);
      }
    }
  }

  /// Computes and finishes the output's columns from `begin` to `end`.
  void multiply_columns(int begin, int end, WeightGroup* unpacked) const {
    alignas(16) float sums[kSumsCapacity];
    const int stride = kSumsCapacity / rows / kTileColumns * kTileColumns;
    for (int columns = 0; begin < end; begin += columns) {
      columns = std::min(stride, end - begin);
      for (int column = 0; column < columns && tiled_rows() > 0; column += kTileColumns) {
        multiply_tiles(sums + column, stride, (begin + column) / kStripRows, unpacked);
      }
      for (int row = tiled_rows(); row < rows; ++row) {
        kernels.multiply_row(sums + row * stride, values_of(row), weights.strip(begin / kStripRows),
                             divide_up(columns, kStripRows), weights.blocks, kernels.lift);
      }
      finish(output, {first_row, begin, rows, columns}, sums, stride);
    }
  }
};

}  // namespace

void multiply(const Output& output, const float* input, int rows, const Strips& weights) {
  const int64_t groups = weights.groups();
  const Kernels kernels = weights.format->kernels_for(simd::byte_dot());
  const Buffer<ActivationGroup> values(std::min(rows, kPassRows) * groups);
  const int64_t unpacked_count = rows < kTileRows ? 0 : groups * kTileStrips;
  const Buffer<WeightGroup> unpacked(unpacked_count * thread_count());
  for (int first = 0, count = 0; first < rows; first += count) {
    count = std::min(kPassRows, rows - first);
    const Pass pass{output, weights, kernels, values.data(), first, count};
    parallel_for(count, weights.columns, [&](int begin, int end, int /*worker*/) {
      for (int row = begin; row < end; ++row) {
        const float* source = input + static_cast<size_t>(first + row) * weights.columns;
        round_activations(pass.values_of(row), row < pass.tiled_rows() ? kTileRows : 1, source, weights, kernels);
      }
    });
    constexpr int kCyclesPerGroup = 20;
    parallel_for(divide_up(weights.rows, kTileColumns), kCyclesPerGroup * groups * count,
                 [&](int begin, int end, int worker) {
                   const int64_t end_column = std::min<int64_t>(int64_t{end} * kTileColumns, weights.rows);
                   pass.multiply_columns(begin * kTileColumns, static_cast<int>(end_column),
                                         unpacked.data() + unpacked_count * worker);
                 });
  }
}

}  // namespace fourlane::kernels::quantized
