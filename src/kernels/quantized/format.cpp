#include "kernels/quantized/format.h"

#include <array>
#include <utility>

#include "kernels/quantized/blocks.h"
#include "kernels/quantized/encode.h"
#include "kernels/quantized/tile.h"

namespace fourlane::kernels::quantized {
namespace {

using simd::as;
using simd::broadcast;
using simd::F32x4;
using simd::I16x8;
using simd::I32x4;
using simd::I8x16;

template <typename B>
void unpack(WeightGroup* groups, int stride, const uint8_t* strip, int blocks) {
  B block{};
  for (block.data = strip; blocks > 0; --blocks, block.data += kStripRows * B::kBytes) {
    for (int group = 0; group < B::kSize / kGroupSize; ++group, groups += stride) {
      simd::unrolled<kQuads>([&](int quad) { groups->codes[quad] = as<I8x16>(block.codes(group, quad)); });
      groups->scale = block.scale(group);
      if constexpr (B::kHasMinimum) groups->minimum = block.minimum(group);
      if constexpr (B::kHasMultipliers) {
        simd::unrolled<2>([&](int half) { groups->multipliers[half] = block.multiplier(group, half); });
      }
    }
  }
}

// WebKit takes three instructions to set up each shift of a vector. So the word kernels mask codes where they lie, and
// shift only their sums.

/// Broadcasts the words of a group's activations in turn, from word `first` on.
class Words {
 public:
  Words(const ActivationGroup& values, int first) : at_(reinterpret_cast<const char*>(values.words) + first * step()) {}

  [[gnu::always_inline]] I16x8 next() { return broadcast<I16x8>(std::exchange(at_, at_ + step())); }

 private:
  static size_t step() { return simd::hidden_distance<sizeof(int32_t)>(); }
  const char* at_;
};

/// Dot products of codes with 16-bit activations. Those have 13 bits so that each sum, 256 times too large, still fits.
struct WordSums {
  I32x4 even{};
  I32x4 odd{};

  [[gnu::always_inline]] void add(simd::U32x4 quad, Words& words) {
    even += simd::dot_pairs(simd::even_bytes_raised(as<I8x16>(quad)), words.next());
    odd += simd::dot_pairs(as<I16x8>(Block::masked<0xFF00FF00>(quad)), words.next());
  }
  [[nodiscard]] I32x4 total() const { return (even >> 8) + (odd >> 8); }
};

/// For codes that are plain nibbles. A load that starts a byte later has the odd bytes in the even places.
[[gnu::always_inline]] inline I32x4 dot_nibbles(Block block, int offset, Words early, Words late) {
  I32x4 low{};
  I32x4 high{};
  simd::unrolled<kQuads>([&](int step) {
    const simd::U32x4 bytes = block.byte(offset, step / 2 * 4 + step % 2);
    low += simd::dot_pairs(as<I16x8>(Block::masked<0x000F000F>(bytes)), early.next());
    high += simd::dot_pairs(as<I16x8>(Block::masked<0x00F000F0>(bytes)), late.next());
  });

  return low + (high >> 4);
}

// The two halves of a group go side by side, since they may share their bytes.
template <typename B>
[[gnu::always_inline]] inline I32x4 dot_words(B block, int group, const ActivationGroup& values) {
  const I32x4 start = B::kZero != 0 ? broadcast<I32x4>(values.starts) : I32x4{};
  Words early(values, 0);
  Words late(values, kQuads);
  if constexpr (B::kNibblesAt > 0) return start + dot_nibbles(block, B::kNibblesAt, early, late);
  constexpr int kHalf = kQuads / 2;
  WordSums first;
  WordSums second;
  simd::unrolled<kHalf>([&](int quad) {
    first.add(block.codes(group, quad), early);
    (B::kHasMultipliers ? second : first).add(block.codes(group, quad + kHalf), late);
  });
  if constexpr (B::kHasMultipliers) {
    return first.total() * block.multiplier(group, 0) + second.total() * block.multiplier(group, 1);
  } else {
    return start + first.total();
  }
}

// Eight byte dots of 4-bit codes with 8-bit activations are the most that a 16-bit lane can add up.
template <typename B>
[[gnu::always_inline]] inline I32x4 dot_in_pairs(B block, int group, const ActivationGroup& values) {
  auto sum = broadcast<I16x8>(values.starts);
  simd::unrolled<kQuads>([&](int quad) {
    sum += simd::dot_pairs(broadcast<I8x16>(&values.words[quad]), as<I8x16>(block.codes(group, quad)));
  });
  return simd::add_pairs(sum);
}

// Two chains, since each dot-add waits for the one before.
template <typename B>
[[gnu::always_inline]] inline I32x4 dot_in_fours(B block, int group, const ActivationGroup& values, simd::U8x16 lift) {
  constexpr int kHalf = kQuads / 2;
  const auto add = [&](I32x4 sum, int quad) {
    simd::U32x4 codes;
    if constexpr (B::kHasMultipliers) {
      codes = block.lifted_codes(group, quad);
    } else {
      codes = block.codes(group, quad);
      if constexpr (B::kBits == 8) codes = as<simd::U32x4>(as<simd::U8x16>(codes) + lift);
    }
    return simd::dot_add(broadcast<I8x16>(&values.words[quad]), as<I8x16>(codes), sum);
  };
  auto first = broadcast<I32x4>(&values.starts[0]);
  auto second = B::kHasMultipliers ? broadcast<I32x4>(&values.starts[1]) : I32x4{};
  simd::unrolled<kHalf>([&](int quad) {
    first = add(first, quad);
    second = add(second, quad + kHalf);
  });
  if constexpr (B::kHasMultipliers) {
    return first * block.multiplier(group, 0) + second * block.multiplier(group, 1);
  } else {
    return first + second;
  }
}

template <Dot kDot, typename B>
[[gnu::always_inline]] inline I32x4 dot_group(B block, int group, const ActivationGroup& values, simd::U8x16 lift) {
  if constexpr (kDot == Dot::kWords) {
    return dot_words(block, group, values);
  } else if constexpr (kDot == Dot::kPairs) {
    return dot_in_pairs(block, group, values);
  } else {
    return dot_in_fours(block, group, values, lift);
  }
}

// Strips are taken by turns from four places, so that the prefetcher works on three streams while one is read.
template <typename B, Dot kDot>
void multiply_row(float* sums, const ActivationGroup* row, const uint8_t* strips, int count, int blocks, int lift) {
  const simd::U8x16 lifts = simd::U8x16{} + static_cast<uint8_t>(lift);
  constexpr int kGroups = B::kSize / kGroupSize;
  const ActivationGroup* const end = row + blocks * kGroups;
  B block{};
  constexpr int kStreams = 4;
  const int part = (count + kStreams - 1) / kStreams;
  for (int turn = 0; turn < part * kStreams; ++turn) {
    const int strip = turn / kStreams + turn % kStreams * part;
    if (strip >= count) continue;
    block.data = strips + size_t{kStripRows} * B::kBytes * blocks * strip;
    F32x4 total{};
    for (const ActivationGroup* values = row; values != end; block.data += kStripRows * B::kBytes) {
      for (int first = 0; first < kGroups; first += B::kPeriod, values += B::kPeriod) {
        simd::unrolled<B::kPeriod>([&](int next) {
          const int group = first + next;
          const F32x4 scale = block.scale(group) * simd::splat(values[next].scale);
          const I32x4 dot = dot_group<kDot>(block, group, values[next], lifts);

          total = simd::multiply_add(simd::to_float(dot), scale, total);
          if constexpr (B::kHasMinimum) {
            total = simd::multiply_add(block.minimum(group), simd::splat(values[next].sum), total);
          }
        });
      }
    }
    simd::store(sums + strip * kStripRows, total);
  }
}

template <typename B, Dot kDot>
constexpr Kernels kernels_of(int lift = 0) {
  return {kDot, multiply_row<B, kDot>, add_tile<kDot>, lift};
}

template <typename B>
Kernels kernels_for([[maybe_unused]] simd::ByteDot dot) {
  using enum simd::ByteDot;
  if constexpr (simd::kHasByteDot) {
    if constexpr (B::kBits == 8) {
      if (dot == kUnsigned || dot == kSigned) return kernels_of<B, Dot::kFours>(dot == kUnsigned ? 128 : 0);
    } else if (simd::kRelaxed || dot != kAbsent) {
      // These codes stay within the 7 bits that every engine takes.
      if constexpr (B::kBits <= 4) {
        if (dot == kSevenBits) return kernels_of<B, Dot::kPairs>();
      }
      return kernels_of<B, Dot::kFours>(B::kHasMultipliers ? Q6_K::kLift : 0);
    }
  }
  return kernels_of<B, Dot::kWords>();
}

template <typename B>
constexpr Format describe(const char* name, decltype(Format::encode) encode = nullptr) {
  return {name,           B::kSize,           B::kBytes, B::kScaleAt,    B::kZero,
          B::kHasMinimum, B::kHasMultipliers, unpack<B>, kernels_for<B>, encode};
}

constexpr auto kFormats = [] {
  using enum QuantizedFormat;
  std::array<Format, static_cast<size_t>(kQ6_k) + 1> formats{};
  const auto entry = [&](QuantizedFormat name) -> Format& { return formats[static_cast<size_t>(name)]; };
  entry(kQ8_0) = describe<Q8_0>("q8_0", encode_q8_0);
  entry(kQ4_0) = describe<Q4_0>("q4_0", encode_q4_0);
  entry(kTernary) = describe<Ternary>("ternary", encode_ternary);
  entry(kQ4_1) = describe<Q4_1>("q4_1");
  entry(kQ5_0) = describe<Q5_0>("q5_0");
  entry(kQ5_1) = describe<Q5_1>("q5_1");
  entry(kQ4_k) = describe<Q4_K>("q4_k");
  entry(kQ5_k) = describe<Q5_K>("q5_k");
  entry(kQ6_k) = describe<Q6_K>("q6_k");
  return formats;
}();

}  // namespace

const Format& format_of(QuantizedFormat name) { return kFormats[static_cast<size_t>(name)]; }

}  // namespace fourlane::kernels::quantized
