#pragma once

#include "kernels/quantized/format.h"

// How each format's block decodes, for the four rows of a strip at once. Offsets are those of GGUF's layout.
namespace fourlane::kernels::quantized {

/// Access to an interleaved block, and the traits that most formats share.
struct Block {
  static constexpr int kSize = kGroupSize;
  static constexpr int kScaleAt = 0;
  static constexpr int kZero = 0;
  static constexpr bool kHasMinimum = false;
  static constexpr bool kHasMultipliers = false;
  /// Groups after which the shifts repeat. Unrolling that many makes each a constant.
  static constexpr int kPeriod = 1;
  /// Where the codes start if they are `split_nibbles` and no more; else 0.
  static constexpr int kNibblesAt = 0;

  const uint8_t* data;

  /// The word that is `index` words after `offset`. Added apart, both fold into the load.
  [[nodiscard]] simd::U32x4 word(unsigned offset, unsigned index = 0) const {
    return simd::load<simd::U32x4>(data + kStripRows * offset + sizeof(simd::U32x4) * index);
  }

  /// Byte `index` of the words from `offset` on, in the low bits of each lane. The other bits are arbitrary.
  [[nodiscard]] simd::U32x4 byte(int offset, int index) const {
    return simd::load<simd::U32x4>(data + kStripRows * (offset + (index & ~3)) + (index & 3));
  }

  /// A float16 that shares no word.
  [[nodiscard]] simd::F32x4 lone_half(int offset) const {
    return simd::widen_finite_float16(simd::load_four_int16(data + kStripRows * offset));
  }
  /// The float16 values that share the first word.
  [[nodiscard]] simd::F32x4 first_half() const {
    return simd::widen_finite_float16(simd::as<simd::I32x4>(word(0) << 16) >> 16);
  }
  [[nodiscard]] simd::F32x4 second_half() const {
    return simd::widen_finite_float16(simd::as<simd::I32x4>(word(0)) >> 16);
  }

  template <uint32_t kMask>
  static simd::U32x4 masked(simd::U32x4 value) {
    return value & simd::as<simd::U32x4>(simd::bit_pattern<kMask>());
  }

  [[nodiscard]] simd::U32x4 nibbles(int offset, int index, bool is_high) const {
    return masked<0x0F0F0F0F>(word(offset, index) >> (is_high ? 4 : 0));
  }

  /// A quad of the 16 bytes at `offset`, of which byte j holds weights j and j + 16.
  [[nodiscard]] simd::U32x4 split_nibbles(int offset, int quad) const { return nibbles(offset, quad & 3, quad >= 4); }

  /// The fifth bits of a quad, from a word with a bit per weight. The product spreads four bits over four bytes.
  [[nodiscard]] simd::U32x4 fifth_bits(int offset, int quad) const {
    const auto spreader = simd::as<simd::U32x4>(simd::bit_pattern<0x02040810>());
    return masked<0x10101010>(masked<0xF>(word(offset) >> (4 * quad)) * spreader);
  }

  /// Moves bit `from` of each byte of a word to bit 4.
  [[nodiscard]] simd::U32x4 moved_to_bit_4(int offset, int index, int from) const {
    return from < 4 ? word(offset, index) << (4 - from) : word(offset, index) >> (from - 4);
  }
};

/// A block that starts with its scale.
struct ScaledBlock : Block {
  [[nodiscard]] simd::F32x4 scale(int /*group*/) const { return lone_half(0); }
};

/// A block that starts with its scale and its minimum.
struct ShiftedBlock : Block {
  static constexpr bool kHasMinimum = true;
  [[nodiscard]] simd::F32x4 scale(int /*group*/) const { return first_half(); }
  [[nodiscard]] simd::F32x4 minimum(int /*group*/) const { return second_half(); }
};

/// Eight groups, whose 6-bit scales and minimums share 12 bytes, and are themselves scaled by two float16 values.
struct SuperBlock : Block {
  static constexpr int kSize = 256;
  static constexpr bool kHasMinimum = true;
  static constexpr int kPeriod = 2;

  [[nodiscard]] simd::F32x4 scale(int group) const { return first_half() * six_bits(group, 0); }
  [[nodiscard]] simd::F32x4 minimum(int group) const { return -(second_half() * six_bits(group, 4)); }

  /// The first four groups have a byte each. The others have a nibble, and the two top bits of those bytes.
  [[nodiscard]] simd::F32x4 six_bits(int group, int field) const {
    const simd::U32x4 first = byte(4 + field, group & 3);
    const simd::U32x4 value =
        group < 4 ? masked<0x3F>(first) : masked<0xF>(byte(12, group & 3) >> field) | masked<0x30>(first >> 2);
    return simd::to_float(simd::as<simd::I32x4>(value));
  }

  [[nodiscard]] simd::U32x4 low_bits(int offset, int group, int quad) const {
    return nibbles(offset + 16 * (group & ~1), quad, (group & 1) != 0);
  }
};

struct Q8_0 : ScaledBlock {
  static constexpr int kBits = 8;
  static constexpr int kBytes = 34;
  [[nodiscard]] simd::U32x4 codes(int /*group*/, int quad) const { return word(2, quad); }
};

struct Q4_0 : ScaledBlock {
  static constexpr int kBits = 4;
  static constexpr int kBytes = 18;
  static constexpr int kZero = 8;
  static constexpr int kNibblesAt = 2;
  [[nodiscard]] simd::U32x4 codes(int /*group*/, int quad) const { return split_nibbles(kNibblesAt, quad); }
};

/// No GGUF type: a scale, then 8 bytes, of which byte j holds weights j, j + 8, j + 16 and j + 24, low bits first.
struct Ternary : ScaledBlock {
  static constexpr int kBits = 2;
  static constexpr int kBytes = 10;
  static constexpr int kZero = 1;
  [[nodiscard]] simd::U32x4 codes(int /*group*/, int quad) const {
    return masked<0x03030303>(word(2, quad & 1) >> (quad / 2 * 2));
  }
};

struct Q4_1 : ShiftedBlock {
  static constexpr int kBits = 4;
  static constexpr int kBytes = 20;
  static constexpr int kNibblesAt = 4;
  [[nodiscard]] simd::U32x4 codes(int /*group*/, int quad) const { return split_nibbles(kNibblesAt, quad); }
};

struct Q5_0 : ScaledBlock {
  static constexpr int kBits = 5;
  static constexpr int kBytes = 22;
  static constexpr int kZero = 16;
  [[nodiscard]] simd::U32x4 codes(int /*group*/, int quad) const {
    return split_nibbles(6, quad) | fifth_bits(2, quad);
  }
};

struct Q5_1 : ShiftedBlock {
  static constexpr int kBits = 5;
  static constexpr int kBytes = 24;
  [[nodiscard]] simd::U32x4 codes(int /*group*/, int quad) const {
    return split_nibbles(8, quad) | fifth_bits(4, quad);
  }
};

struct Q4_K : SuperBlock {
  static constexpr int kBits = 4;
  static constexpr int kBytes = 144;
  [[nodiscard]] simd::U32x4 codes(int group, int quad) const { return low_bits(16, group, quad); }
};

struct Q5_K : SuperBlock {
  static constexpr int kBits = 5;
  static constexpr int kBytes = 176;
  [[nodiscard]] simd::U32x4 codes(int group, int quad) const {
    return low_bits(48, group, quad) | masked<0x10101010>((word(16, quad) >> group) << 4);
  }
};

/// 128 bytes of low nibbles, 64 of high bit pairs, a signed multiplier for each 16 weights, and the scale.
struct Q6_K : Block {
  static constexpr int kBits = 6;
  static constexpr int kBytes = 210;
  static constexpr int kSize = 256;
  static constexpr int kScaleAt = 208;
  static constexpr bool kHasMultipliers = true;
  static constexpr int kLift = 32;
  static constexpr int kPeriod = 4;

  [[nodiscard]] simd::F32x4 scale(int /*group*/) const { return lone_half(kScaleAt); }
  [[nodiscard]] simd::I32x4 multiplier(int group, int half) const {
    return simd::as<simd::I32x4>(byte(192, 2 * group + half) << 24) >> 24;
  }
  [[nodiscard]] simd::U32x4 lifted_codes(int group, int quad) const {
    const simd::U32x4 low = nibbles(16 * (group & 4) + 32 * (group & 1), quad, (group & 2) != 0);
    const simd::U32x4 high = masked<0x30303030>(moved_to_bit_4(128 + 8 * (group & 4), quad, 2 * (group & 3)));
    return low | high;
  }

  /// Signed, so that words can take their multipliers in.
  [[nodiscard]] simd::U32x4 codes(int group, int quad) const {
    return simd::as<simd::U32x4>(simd::as<simd::U8x16>(lifted_codes(group, quad)) -
                                 simd::as<simd::U8x16>(simd::bit_pattern<0x01010101 * kLift>()));
  }
};

}  // namespace fourlane::kernels::quantized
