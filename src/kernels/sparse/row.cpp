#include <algorithm>
#include <cstring>

#include "kernels/sparse/product.h"
#include "runtime/pool.h"
#include "simd/vector.h"

// Products with a single input row, which use each weight once. Vector lanes run along the rows of a block.
namespace fourlane::kernels::sparse {
namespace {

using simd::F32x4;
using simd::kLanes;

/// Sums rows from `inner` on of a block row against the input.
using Dot = void (*)(float* sums, const float* input, const BlockRows& weights, int block_row, int inner);

template <typename V>
constexpr int kStep = std::same_as<V, F32x4> ? kLanes : 1;

float multiply_add(float a, float b, float c) { return a * b + c; }
float sum_lanes(float x) { return x; }
using simd::multiply_add;
using simd::sum_lanes;

// V is F32x4 if four divides the width, else float.
template <int kRows, typename V>
void dot_blocks(float* sums, const float* input, const BlockRows& weights, int block_row, int inner) {
  const int width = weights.width;
  const int block_size = weights.height * width;
  const float* const values = weights.values + inner * width;
  V totals[kRows]{};
  for (const Entry *entry = weights.begin(block_row), *end = weights.end(block_row); entry != end; ++entry) {
    const float* weight = values + entry->slot * block_size;
    const float* inputs = input + entry->column * width;
    const float* const inputs_end = inputs + width;
    do {
      const V x = simd::load<V>(inputs);
      simd::unrolled<kRows>(
          [&](int row) { totals[row] = multiply_add(simd::load<V>(weight + row * width), x, totals[row]); });
      weight += kStep<V>;
      inputs += kStep<V>;
    } while (inputs != inputs_end);
  }
  simd::unrolled<kRows>([&](int row) { sums[row] = sum_lanes(totals[row]); });
}

/// All the rows of a block row. It reads each block whole, so that the weights are one stream, and keeps its sums in
/// memory.
void dot_whole_blocks(float* sums, const float* input, const BlockRows& weights, int block_row, int /*inner*/) {
  const int width = weights.width;
  const int height = weights.height;
  F32x4 totals[kTaskColumns];
  for (int row = 0; row < height; ++row) totals[row] = F32x4{};
  for (const Entry *entry = weights.begin(block_row), *end = weights.end(block_row); entry != end; ++entry) {
    const float* weight = weights.values + entry->slot * (height * width);
    const float* const inputs = input + entry->column * width;
    for (F32x4* total = totals; total != totals + height; total += kTallRows, weight += (kTallRows - 1) * width) {
      F32x4 held[kTallRows];
      simd::unrolled<kTallRows>([&](int row) { held[row] = total[row]; });
      for (const float* x = inputs; x != inputs + width; x += kLanes, weight += kLanes) {
        simd::unrolled<kTallRows>(
            [&](int row) { held[row] = multiply_add(simd::load(weight + row * width), simd::load(x), held[row]); });
      }
      simd::unrolled<kTallRows>([&](int row) { total[row] = held[row]; });
    }
  }
  for (int row = 0; row < height; ++row) sums[row] = sum_lanes(totals[row]);
}

void dot_elements(float* sums, const float* input, const BlockRows& weights, int row, int /*inner*/) {
  // Four chains, since each addition waits for the one before.
  const float* const values = weights.values;
  const auto term = [&](const Entry& entry) { return values[entry.slot] * input[entry.column]; };
  const Entry* entry = weights.begin(row);
  const Entry* const end = weights.end(row);
  float totals[kLanes]{};
  for (; end - entry >= kLanes; entry += kLanes) simd::unrolled<kLanes>([&](int i) { totals[i] += term(entry[i]); });
  for (; entry != end; ++entry) totals[0] += term(*entry);
  *sums = (totals[0] + totals[1]) + (totals[2] + totals[3]);
}

// Adds inputs @ block to `target`, for the columns from `column` on that fill a V. Returns where they end.
template <typename V>
[[gnu::always_inline]] inline int add_columns(float* target, const float* inputs, const float* block, int height,
                                              int width, int column) {
  for (; width - column >= kStep<V>; column += kStep<V>) {
    V total = simd::load<V>(target + column);
    for (int row = 0; row < height; ++row) total += simd::load<V>(block + row * width + column) * inputs[row];
    simd::store(target + column, total);
  }
  return column;
}

}  // namespace

void multiply_row(const Output& output, int row, const float* input, const BlockRows& weights) {
  const bool is_tall = weights.height % kTallRows == 0;
  Dot dot = is_tall ? dot_blocks<kTallRows, float> : dot_blocks<1, float>;
  if (weights.width % kLanes == 0) dot = is_tall ? dot_blocks<kTallRows, F32x4> : dot_blocks<1, F32x4>;
  if (weights.height == 1 && weights.width == 1) dot = dot_elements;
  int step = is_tall ? kTallRows : 1;
  if (is_tall && weights.height > kTallRows && kTaskColumns % weights.height == 0 &&
      weights.width % (2 * kLanes) == 0) {
    dot = dot_whole_blocks;
    step = weights.height;
  }
  const int tasks = divide_up(weights.rows, kTaskColumns);
  parallel_for(tasks, weights.row_cost() * kTaskColumns, [&](int begin, int end, int /*worker*/) {
    alignas(16) float sums[kTaskColumns];
    RowCursor cursor(weights, begin * kTaskColumns);
    for (int task = begin; task < end; ++task) {
      const int columns = std::min(kTaskColumns, weights.rows - task * kTaskColumns);
      for (int column = 0; column < columns; column += step, cursor.advance(step)) {
        dot(sums + column, input, weights, cursor.block_row, cursor.inner);
      }
      finish(output, {row, task * kTaskColumns, 1, columns}, sums, kTaskColumns);
    }
  });
}

// Any block row may add to any output, so this stays on one thread.
void scatter_row(const Output& output, int row, const float* input, const BlockRows& weights) {
  const int height = weights.height;
  const int width = weights.width;
  float* const sums = output.data + row * output.stride;
  std::memset(sums, 0, sizeof(float) * weights.columns);
  for (int block_row = 0; block_row < weights.block_rows(); ++block_row, input += height) {
    for (const Entry *entry = weights.begin(block_row), *end = weights.end(block_row); entry != end; ++entry) {
      float* const target = sums + entry->column * width;
      const float* const block = weights.values + entry->slot * (height * width);
      if (height * width == 1) {
        *target += *block * *input;
      } else {
        const int done = add_columns<F32x4>(target, input, block, height, width, 0);
        add_columns<float>(target, input, block, height, width, done);
      }
    }
  }
  finish(output, {row, 0, 1, weights.columns}, sums, output.stride);
}

}  // namespace fourlane::kernels::sparse
