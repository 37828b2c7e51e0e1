#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/byte_dot.h"
#include "simd/integer.h"

// A quantized matrix is held in strips of four rows. A strip has GGUF's bytes for those rows, interleaved 32 bits at
// a time, so that lane i of a vector belongs to row i: a product needs no sum across lanes, and its scales load as
// vectors. Whatever the format's block, kernels see groups of 32 weights, where
//   weight = scale * (multiplier * (code - zero)) + minimum.
namespace fourlane::kernels::quantized {

inline constexpr int kStripRows = simd::kLanes;
inline constexpr int kGroupSize = 32;
/// A vector holds four codes of each row, so a group takes this many.
inline constexpr int kQuads = kGroupSize / 4;

enum class QuantizedFormat : uint8_t { kQ8_0, kQ4_0, kTernary, kQ4_1, kQ5_0, kQ5_1, kQ4_k, kQ5_k, kQ6_k };

/// How codes meet activations.
enum class Dot : uint8_t {
  kWords,  ///< As 16-bit integers. Activations keep 13 bits.
  kPairs,  ///< As bytes that sum in 16-bit lanes, for codes of 4 bits or fewer where the dot-add is no single
           ///< instruction.
  kFours,  ///< As bytes, by the dot-add.

};

/// One group of an activation row, rounded to integers.
struct ActivationGroup {
  /// As bytes, a word per quad. For kWords, two, with the quad's even values and then its odd ones.
  int32_t words[2 * kQuads];
  /// What a sum of codes times values starts from, so that the codes' zero cancels. Under multipliers, bytes have a
  /// sum for each half of the group.
  int32_t starts[2];

  float scale;
  float sum;  ///< Of the rounded activations.
};

/// One group of a strip, in the same form for every format.
struct WeightGroup {
  simd::I8x16 codes[2 * kQuads];  ///< A vector per quad. The rest is room to widen them to words.
  simd::F32x4 scale;
  simd::F32x4 minimum;
  simd::I32x4 multipliers[2];  ///< For the first 16 weights and the last.
};

/// The kernels of a format for one Dot.
struct Kernels {
  Dot dot;
  /// Multiplies one activation row by `count` consecutive strips, and stores four sums for each.
  void (*multiply_row)(float* sums, const ActivationGroup* row, const uint8_t* strips, int count, int blocks, int lift);
  /// The kernel of tile.h.
  void (*add_tile)(float* sums, int stride, const ActivationGroup* values, const WeightGroup* weights, int groups,
                   int first_step, int steps);
  /// Added to signed codes, where the dot-add takes them as unsigned.
  int lift = 0;
};

struct Format {
  const char* name;
  int block_size;   ///< In weights.
  int block_bytes;  ///< Of one row.
  int scale_at;     ///< Where a block has its float16 scale. That of the minimum, if any, comes next.
  int zero;
  bool has_minimum;
  bool has_multipliers;
  /// Unpacks `blocks` blocks of a strip to every `stride`-th element of `groups`.
  void (*unpack)(WeightGroup* groups, int stride, const uint8_t* strip, int blocks);
  /// The fastest kernels that are exact under this dot-add.
  Kernels (*kernels_for)(simd::ByteDot dot);

  /// Writes a block in GGUF's layout, or returns false if it cannot hold the weights. Null if the format is only read.
  bool (*encode)(uint8_t* block, const float* weights);
};

const Format& format_of(QuantizedFormat name);

/// The strips of a matrix. Rows are padded to whole blocks, and the last strip to four rows.
struct Strips {
  const Format* format;
  uint8_t* data;
  int rows;
  int columns;
  int blocks;  ///< In a row.

  [[nodiscard]] int groups() const { return blocks * (format->block_size / kGroupSize); }
  [[nodiscard]] size_t row_bytes() const { return static_cast<size_t>(blocks) * format->block_bytes; }
  [[nodiscard]] uint8_t* strip(int index) const { return data + row_bytes() * kStripRows * index; }
};

}  // namespace fourlane::kernels::quantized
