#include "kernels/gemm/bytes.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/pool.h"
#include "simd/byte_dot.h"

// Both operands are made signed and multiplied as they are. The zero points enter afterwards, through the sums of
// rows and columns: Σ (a - x)(b - y) = Σ ab - y Σ a - x Σ (b - y). All of that is unsigned, so that overflow wraps.
namespace fourlane::kernels {
namespace {

using simd::as;
using simd::I16x8;
using simd::I8x16;
using simd::kLanes;
using simd::U32x4;
using simd::U8x16;
using I16x16 = int16_t __attribute__((vector_size(32)));

/// A vector of bytes. The depth is padded with zeros to a multiple of it.
constexpr int kChunk = 16;
constexpr int kQuad = 4;
constexpr uint8_t kFlip = 0x80;

/// What makes a byte of this dtype signed when it is subtracted, or xored.
uint8_t offset_of(const Matrix& matrix) { return matrix.dtype == DType::kUint8 ? kFlip : 0; }

/// `count` bytes that lie `stride` apart, made signed. Zeros fill the vector.
[[gnu::always_inline]] inline U8x16 load_signed(const uint8_t* source, ptrdiff_t stride, int count, uint8_t offset) {
  if (stride == 1 && count >= kChunk) return simd::load<U8x16>(source) ^ offset;
  std::array<uint8_t, kChunk> bytes{};
  for (int i = 0; i < std::min(count, kChunk); ++i) bytes[i] = source[i * stride] ^ offset;
  return simd::load<U8x16>(bytes.data());
}

I16x8 even_words(U8x16 bytes) { return simd::even_bytes_raised(as<I8x16>(bytes)) >> 8; }
I16x8 odd_words(U8x16 bytes) { return simd::odd_bytes(as<I8x16>(bytes)); }

/// The sum of the four signed bytes in each lane.
U32x4 lane_sums(U8x16 bytes) { return as<U32x4>(simd::add_pairs(even_words(bytes) + odd_words(bytes))); }

U8x16 zip_low(U8x16 a, U8x16 b) {
  return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

/// Whether the dot-add is exact for every value of `b`, whatever `a` holds.
bool suits_dot_add(const Matrix& b, const ProductSize& size) {
  const simd::ByteDot dot = simd::byte_dot();
  if (!simd::kHasByteDot || dot != simd::ByteDot::kSigned) return dot == simd::ByteDot::kUnsigned;
  const bool by_rows = b.column_stride == 1;
  const Matrix lines = by_rows ? b : b.transposed();
  const int length = by_rows ? size.columns : size.depth;
  I8x16 is_least{};
  for (int line = 0; line < (by_rows ? size.depth : size.columns); ++line) {
    for (int at = 0; at < length; at += kChunk) {
      const auto* source = static_cast<const uint8_t*>(lines.from(line, at).data);
      is_least |= load_signed(source, lines.column_stride, length - at, offset_of(b)) == kFlip;
    }
  }
  return !simd::any(as<simd::I32x4>(is_least));
}

class Bytes final : public BlockedProduct {
 public:
  Bytes(int32_t* out, const ByteMatrix& a, const ByteMatrix& b, const ProductSize& size)
      : out_(out),
        a_(a),
        b_(b),
        size_(size),
        in_bytes_(simd::kHasByteDot && suits_dot_add(b.values, size)),
        lift_(in_bytes_ && simd::byte_dot() == simd::ByteDot::kUnsigned ? kFlip : 0),
        quad_steps_(in_bytes_ ? 1 : 2),
        steps_(divide_up(size.depth, kChunk) * (kChunk / kQuad) * quad_steps_),
        rows_(int64_t{size.rows} * steps_),
        row_sums_(size.rows),
        column_sums_(size.columns) {}

  void run() const {
    parallel_for(size_.rows, size_.depth / 2, [&](int begin, int end, int) {
      for (int row = begin; row < end; ++row) pack_row(row);
    });
    const auto is_shifted = [&](int zero) { return zero != offset_of(a_.values); };
    if (in_bytes_ && std::any_of(a_.zeros, a_.zeros + size_.rows, is_shifted)) {
      parallel_for(divide_up(size_.columns, kPanelWidth), size_.depth, [&](int begin, int end, int) {
        for (int panel = begin; panel < end; ++panel) sum_columns(panel * kPanelWidth);
      });
    }
    multiply_blocked({1, size_.rows, size_.columns, steps_}, *this,
                     in_bytes_ ? byte_quad_kernel() : word_pair_kernel());
  }

  [[nodiscard]] Matrix left(int /*batch*/) const override { return {rows_.data(), DType::kInt32, steps_, 1}; }

  /// A quad of depth takes one step as bytes. As words it takes two: its even values, and then its odd ones.
  void pack(float* panels, int /*batch*/, const Region& part) const override {
    const int end = part.row + part.rows;
    for (int step = part.row; step < end; step += quad_steps_ - step % quad_steps_) {
      const int k = step / quad_steps_ * kQuad;
      int column = 0;
      if (!in_bytes_ && step % 2 == 0 && step + 1 < end && k <= size_.depth - kQuad && b_.values.column_stride == 1) {
        column = pack_words(panels + (step - part.row) * kPanelWidth, part, k);
      }
      for (; column < part.columns; column += kPanelWidth) {
        const auto [low, high] = quads_at(k, part.column + column);
        float* target = panels + column * part.rows + (step - part.row) * kPanelWidth;
        const auto put = [&](auto first, auto second) {
          simd::store(target, first);
          simd::store(target + kLanes, second);
          target += kPanelWidth;
        };
        if (in_bytes_) {
          put(low ^ lift_, high ^ lift_);
          continue;
        }
        if (step % 2 == 0) put(even_words(low), even_words(high));
        if ((step | 1) < end) put(odd_words(low), odd_words(high));
      }
    }
  }

  void emit(int /*batch*/, const Region& part, const float* sums, ptrdiff_t stride, Pass pass) const override {
    const auto depth = static_cast<uint32_t>(size_.depth);
    const uint32_t b_offset = offset_of(b_.values);
    for (int row = part.row; row < part.row + part.rows; ++row, sums += stride) {
      const uint32_t a_zero = in_bytes_ ? a_.zeros[row] - offset_of(a_.values) : 0;
      int32_t* const out = out_ + ptrdiff_t{row} * size_.columns + part.column;
      for (int column = 0; column < part.columns; column += kLanes) {
        auto total = simd::load<U32x4>(sums + column);
        if (pass.is_first) {
          const U32x4 b_zero = simd::load<U32x4>(b_.zeros + part.column + column) - b_offset;
          total -= (b_zero + lift_) * row_sums_[row];
          if (a_zero != 0) total -= (simd::load<U32x4>(&column_sums_[part.column + column]) - b_zero * depth) * a_zero;
        } else {
          total += simd::load<U32x4>(out + column);
        }
        if (part.columns - column >= kLanes) {
          simd::store(out + column, total);
        } else {
          std::memcpy(out + column, &total, sizeof(int32_t) * (part.columns - column));
        }
      }
    }
  }

 private:
  /// The two steps of a whole quad, from contiguous rows, for the whole panels. Returns where those end.
  int pack_words(float* target, const Region& part, int k) const {
    const ptrdiff_t stride = b_.values.row_stride;
    const ptrdiff_t panel_size = ptrdiff_t{part.rows} * kPanelWidth;
    const int columns = part.columns - part.columns % kPanelWidth;
    const U8x16 offset = U8x16{} + offset_of(b_.values);
    const auto* source = static_cast<const uint8_t*>(b_.values.data) + k * stride + part.column;
    for (const uint8_t* const end = source + columns; source != end; source += kPanelWidth, target += panel_size) {
      simd::unrolled<2>([&](int step) {
        const uint8_t* const first = source + step * stride;
        const U8x16 pairs = zip_low(simd::load<U8x16>(first), simd::load<U8x16>(first + 2 * stride)) ^ offset;
        const auto words = __builtin_convertvector(as<I8x16>(pairs), I16x16);
        simd::store(target + step * kPanelWidth, __builtin_shufflevector(words, words, 0, 1, 2, 3, 4, 5, 6, 7));
        simd::store(target + step * kPanelWidth + kLanes,
                    __builtin_shufflevector(words, words, 8, 9, 10, 11, 12, 13, 14, 15));
      });
    }
    return columns;
  }

  void pack_row(int row) const {
    const Matrix& a = a_.values;
    uint32_t* target = rows_.data() + ptrdiff_t{row} * steps_;
    // Words have room to take the zero point in, which saves the sums of the columns.
    const auto zero = static_cast<int16_t>(in_bytes_ ? 0 : a_.zeros[row] - offset_of(a));
    U32x4 sums{};
    for (int k = 0; k < size_.depth; k += kChunk, target += kLanes * quad_steps_) {
      const auto* source = static_cast<const uint8_t*>(a.from(row, k).data);
      const U8x16 bytes = load_signed(source, a.column_stride, size_.depth - k, offset_of(a));
      sums += lane_sums(bytes);
      if (in_bytes_) {
        simd::store(target, bytes);
      } else {
        const auto even = as<simd::F32x4>(even_words(bytes) - zero);
        const auto odd = as<simd::F32x4>(odd_words(bytes) - zero);
        simd::store(target, simd::interleave_low(even, odd));
        simd::store(target + kLanes, simd::interleave_high(even, odd));
      }
    }
    row_sums_[row] = sums[0] + sums[1] + sums[2] + sums[3] - zero * static_cast<uint32_t>(size_.depth);
  }

  /// Four signed values of depth from `k` on, for each column of a panel. Zeros stand for what lies beyond `b`.
  [[nodiscard, gnu::always_inline]] std::array<U8x16, 2> quads_at(int k, int column) const {
    const Matrix& b = b_.values;
    const auto* source = static_cast<const uint8_t*>(b.data) + k * b.row_stride + column * b.column_stride;
    const uint8_t offset = offset_of(b);
    const bool is_whole = k <= size_.depth - kQuad && column <= size_.columns - kPanelWidth;
    if (is_whole && b.column_stride == 1) {
      const auto row = [&](int i) { return simd::load<U8x16>(source + i * b.row_stride); };
      const auto first = as<simd::U16x8>(zip_low(row(0), row(1)) ^ offset);
      const auto second = as<simd::U16x8>(zip_low(row(2), row(3)) ^ offset);
      return {as<U8x16>(__builtin_shufflevector(first, second, 0, 8, 1, 9, 2, 10, 3, 11)),
              as<U8x16>(__builtin_shufflevector(first, second, 4, 12, 5, 13, 6, 14, 7, 15))};
    }
    if (is_whole && b.row_stride == 1) {
      const auto quad = [&](int i) { return simd::load<uint32_t>(source + i * b.column_stride); };
      return {as<U8x16>(U32x4{quad(0), quad(1), quad(2), quad(3)}) ^ offset,
              as<U8x16>(U32x4{quad(4), quad(5), quad(6), quad(7)}) ^ offset};
    }
    return gathered_quads(k, column);
  }

  [[nodiscard, gnu::noinline]] std::array<U8x16, 2> gathered_quads(int k, int column) const {
    std::array<uint8_t, size_t{kQuad} * kPanelWidth> bytes{};
    for (int i = 0; i < std::min(kPanelWidth, size_.columns - column); ++i) {
      for (int j = 0; j < std::min(kQuad, size_.depth - k); ++j) {
        bytes[i * kQuad + j] =
            *static_cast<const uint8_t*>(b_.values.from(k + j, column + i).data) ^ offset_of(b_.values);
      }
    }
    return std::bit_cast<std::array<U8x16, 2>>(bytes);
  }

  void sum_columns(int column) const {
    std::array<U32x4, 2> sums{};
    for (int k = 0; k < size_.depth; k += kQuad) {
      const auto [low, high] = quads_at(k, column);
      sums[0] += lane_sums(low);
      sums[1] += lane_sums(high);
    }
    std::memcpy(&column_sums_[column], sums.data(), sizeof(uint32_t) * std::min(kPanelWidth, size_.columns - column));
  }

  int32_t* out_;
  const ByteMatrix& a_;
  const ByteMatrix& b_;
  ProductSize size_;
  bool in_bytes_;
  uint8_t lift_;  ///< Added to `b`, where the dot-add takes it as unsigned.
  int quad_steps_;
  int steps_;
  Buffer<uint32_t> rows_;
  Buffer<uint32_t> row_sums_;
  Buffer<uint32_t> column_sums_;
};

}  // namespace

void gemm_bytes(int32_t* out, const ByteMatrix& a, const ByteMatrix& b, const ProductSize& size) {
  Bytes(out, a, b, size).run();
}

}  // namespace fourlane::kernels
