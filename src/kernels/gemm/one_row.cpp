#include "kernels/gemm/one_row.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "base/function_ref.h"
#include "simd/integer.h"
#include "simd/vector.h"
#include "simd/widen.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;
using simd::load_widened;
using simd::multiply_add;
using simd::unrolled;

// Four rows share each load of the vector, and keep four streams from memory in flight. They lie a quarter of the
// matrix apart, so that each stream runs on into the next row: neighbours would start anew every few kilobytes.
constexpr int kRows = 4;

/// Two running sums for each of four rows.
struct Dots {
  std::array<F32x4, kRows> even{};
  std::array<F32x4, kRows> odd{};
};

/// Adds the products of `depth` elements, a multiple of 8.
template <typename Element>
[[gnu::always_inline]] inline void add_products(Dots& dots, const float* x, std::array<const Element*, kRows> row,
                                                int depth) {
  for (; depth > 0; depth -= 2 * kLanes, x += 2 * kLanes) {
    const F32x4 low = simd::load(x);
    const F32x4 high = simd::load(x + kLanes);
    unrolled<kRows>([&](int i) {
      dots.even[i] = multiply_add(load_widened(row[i]), low, dots.even[i]);
      dots.odd[i] = multiply_add(load_widened(row[i] + kLanes), high, dots.odd[i]);
      row[i] += 2 * kLanes;
    });
  }
}

/// The same in under half the instructions: the bits of a finite float16, moved, are its value over 2^112, so the
/// vector takes that factor instead. It gives nothing and returns false if a weight, or such a sum, is not finite.
[[gnu::always_inline]] inline bool add_finite_products(Dots& dots, const float* x,
                                                       std::array<const Float16*, kRows> row, int depth) {
  using simd::as;
  Dots found;
  simd::U16x8 largest{};
  for (; depth > 0; depth -= 2 * kLanes, x += 2 * kLanes) {
    const F32x4 low = simd::load(x) * simd::constant<0x1p112>();
    const F32x4 high = simd::load(x + kLanes) * simd::constant<0x1p112>();
    const F32x4 even = simd::even_lanes(low, high);
    const F32x4 odd = simd::odd_lanes(low, high);
    unrolled<kRows>([&](int i) {
      const auto halves = simd::load<simd::U16x8>(row[i]);
      const auto moved = [](simd::I32x4 bits) {
        return simd::from_bits((bits >> 3) & simd::bit_pattern<0x8FFFE000U>());
      };
      largest = simd::pick_max(largest, halves + halves);
      found.even[i] = multiply_add(moved(as<simd::I32x4>(as<simd::U32x4>(halves) << 16)), even, found.even[i]);
      found.odd[i] = multiply_add(moved(as<simd::I32x4>(halves)), odd, found.odd[i]);
      row[i] += 2 * kLanes;
    });
  }
  constexpr uint16_t kDoubledInfinity = 0xF800;
  F32x4 total{};
  unrolled<kRows>([&](int i) { total += found.even[i] + found.odd[i]; });
  if (simd::any(as<simd::I32x4>(largest >= kDoubledInfinity) | ~(simd::abs(total) < simd::kInfinity))) return false;
  dots = found;
  return true;
}

template <typename Element>
void dot_rows_of(float* out, const float* vector, const Matrix& matrix, int rows, int depth) {
  const auto* data = static_cast<const Element*>(matrix.data);
  const int quarter = divide_up(rows, kRows);
  const int whole = depth - depth % (2 * kLanes);
  for (int first = 0; first < quarter; ++first) {
    std::array<const Element*, kRows> row;
    unrolled<kRows>([&](int i) { row[i] = data + std::min(first + i * quarter, rows - 1) * matrix.row_stride; });
    Dots dots;
    bool is_done = false;
    if constexpr (std::same_as<Element, Float16>) is_done = add_finite_products(dots, vector, row, whole);
    if (!is_done) add_products(dots, vector, row, whole);
    auto& [even, odd] = dots;
    for (int k = whole; k < depth; k += kLanes) {
      unrolled<kRows>([&](int i) {
        dots.even[i] += simd::first_lanes(load_widened(row[i] + k) * simd::load(vector + k), depth - k);
      });
    }
    unrolled<kRows>([&](int i) { dots.even[i] += dots.odd[i]; });
    simd::transpose(even[0], even[1], even[2], even[3]);
    const F32x4 sums = (even[0] + even[1]) + (even[2] + even[3]);
    unrolled<kRows>([&](int i) { out[first + i * quarter] = sums[i]; });
  }
}

template <int kCount, typename Element>
[[gnu::always_inline]] inline void add_scaled_rows(float* out, const float* scales, int apart, const Element* rows,
                                                   ptrdiff_t stride, int columns) {
  std::array<F32x4, kCount> scale;
  unrolled<kCount>([&](int i) { scale[i] = simd::splat(scales[i * apart]); });
  for (; columns > 0; columns -= kLanes, out += kLanes, rows += kLanes) {
    F32x4 sum = simd::load(out);
    unrolled<kCount>([&](int i) { sum = multiply_add(load_widened(rows + i * apart * stride), scale[i], sum); });
    simd::store(out, sum);
  }
}

template <typename Element>
void combine_rows_of(float* out, const float* vector, const Matrix& matrix, int depth, int columns) {
  const auto* data = static_cast<const Element*>(matrix.data);
  const ptrdiff_t stride = matrix.row_stride;
  for (int column = 0; column < columns; column += kLanes) simd::store(out + column, F32x4{});
  const int quarter = depth / kRows;
  for (int k = 0; k < quarter; ++k)
    add_scaled_rows<kRows>(out, vector + k, quarter, data + k * stride, stride, columns);
  for (int k = quarter * kRows; k < depth; ++k)
    add_scaled_rows<1>(out, vector + k, 0, data + k * stride, stride, columns);
}

/// Float16, bfloat16 and float32, in the order of DType.
constexpr std::array kDotRows{dot_rows_of<Float16>, dot_rows_of<Bfloat16>, dot_rows_of<float>};
constexpr std::array kCombineRows{combine_rows_of<Float16>, combine_rows_of<Bfloat16>, combine_rows_of<float>};

size_t index_of(DType dtype) { return static_cast<size_t>(dtype) - static_cast<size_t>(DType::kFloat16); }

/// Sums a long depth in parts, because one float32 chain over millions of terms would be off by percents.
/// `multiply(out, first_output, outputs, first_depth, depth)` does one part.
void sum_in_parts(float* out, int outputs, int depth, int part,
                  FunctionRef<void(float*, int, int, int, int)> multiply) {
  multiply(out, 0, outputs, 0, std::min(depth, part));
  constexpr int kOutputs = 2048;
  std::array<float, kOutputs> sums;
  for (int done = part; done < depth; done += std::min(part, depth - done)) {
    for (int first = 0; first < outputs; first += kOutputs) {
      const int count = std::min(kOutputs, outputs - first);
      multiply(sums.data(), first, count, done, std::min(part, depth - done));
      for (int i = 0; i < count; i += kLanes)
        simd::store(out + first + i, simd::load(out + first + i) + simd::load(&sums[i]));
    }
  }
}

// The terms in one chain. A dot product has eight chains.
constexpr int kChain = 1024;

}  // namespace

void dot_rows(float* out, const float* vector, const Matrix& matrix, int rows, int depth) {
  sum_in_parts(out, rows, depth, 8 * kChain, [&](float* sums, int row, int count, int k, int terms) {
    kDotRows[index_of(matrix.dtype)](sums, vector + k, matrix.from(row, k), count, terms);
  });
}

void combine_rows(float* out, const float* vector, const Matrix& matrix, int depth, int columns) {
  sum_in_parts(out, columns, depth, kChain, [&](float* sums, int column, int count, int k, int terms) {
    kCombineRows[index_of(matrix.dtype)](sums, vector + k, matrix.from(k, column), terms, count);
  });
}

}  // namespace fourlane::kernels
