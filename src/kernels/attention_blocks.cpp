#include "kernels/attention_blocks.h"

#include <array>

#include "base/arithmetic.h"
#include "kernels/copy.h"
#include "kernels/gemm/micro_kernel.h"
#include "kernels/softmax.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::I32x4;
using simd::kLanes;
using simd::U32x4;

/// Hides from the panel's query i the keys after `last_visible` + i.
void hide_future(float* scores, int keys, int last_visible) {
  for (int key = std::max(last_visible + 1, 0); key < keys; ++key) {
    std::fill_n(scores + key * kPanelWidth, std::min(key - last_visible, kPanelWidth), -simd::kInfinity);
  }
}

constexpr int kWordBits = 32;

int words_for(int keys) { return (keys + kWordBits - 1) / kWordBits; }

}  // namespace

[[gnu::noinline]] Heads::Heads(const Strided& operand, int query_heads)
    : operand_(&operand),
      leading_(operand.layout.leading(operand.layout.rank() - 2)),
      sharing_(query_heads / element_count(leading_.shape)) {}

[[gnu::noinline]] Matrix Heads::operator[](int query_head) const {
  const Dims& strides = operand_->layout.strides;
  return {operand_->at(leading_.offset_of(query_head / sharing_)), operand_->dtype, strides[strides.size() - 2],
          strides.back()};
}

[[gnu::noinline]] void apply_mask(float* scores, const float* mask, DType dtype, int count) {
  const F32x4 hidden = simd::constant<-simd::kInfinity>();
  for (int at = 0; at < count; at += kLanes) {
    const F32x4 entry = simd::load(mask + at);
    const F32x4 score = simd::load(scores + at);
    simd::store(scores + at, dtype == DType::kBool ? (entry == F32x4{} ? hidden : score) : score + entry);
  }
}

AttentionBlocks::AttentionBlocks(const Attention& job)
    : job_(job),
      rank_(job.out.layout.rank()),
      heads_(element_count(job.out.layout.shape.slice(0, rank_ - 2))),
      queries_(job.query.layout.shape[rank_ - 2]),
      keys_(job.key.layout.shape[rank_ - 2]),
      key_size_(job.key.layout.shape.back()),
      value_size_(job.value.layout.shape.back()),
      out_(job.out, heads_),
      query_(job.query, heads_),
      key_(job.key, heads_),
      value_(job.value, heads_),
      mask_(job.mask, heads_) {}

int64_t statistics_bytes(int heads, int queries) {
  return heads * round_up<int64_t>(queries, kPanelWidth) / kLanes * int64_t{sizeof(Running)};
}

Running* AttentionBlocks::statistics_of(int head, int query) const {
  return static_cast<Running*>(job_.statistics) + head * (round_up(queries_, kPanelWidth) / kLanes) + query / kLanes;
}

void AttentionBlocks::pack_queries(float* panels, int head, int first, int count) const {
  pack_panels(panels, query_[head].from(first, 0).transposed(), key_size_, count);
  rescale_row(panels, panels, round_up(count, kPanelWidth) * key_size_, job_.scale, 0);
}

void AttentionBlocks::score(float* scores, float* scratch, int head, const Region& block, const float* queries) const {
  const Matrix keys = key_[head].from(block.row, 0);
  multiply_rows(scores, kPanelWidth, keys.floats(), keys.row_stride, block.rows, queries, 1, key_size_);
  if (job_.mask.base != nullptr) {
    pack_panels(scratch, mask_[head].from(block.column, block.row).transposed(), block.rows, block.columns);
    apply_mask(scores, scratch, job_.mask.dtype, block.rows * kPanelWidth);
  }
  if (job_.causal) hide_future(scores, block.rows, keys_ - queries_ + block.column - block.row);
}

void AttentionBlocks::dropout_factors(float* factors, int head, const Region& block) const {
  const ptrdiff_t stride = words_for(keys_);
  const F32x4 gain = simd::splat(static_cast<float>(job_.dropout.gain()));
  for (int half = 0; half < kPanelWidth; half += kLanes) {
    const uint32_t* const rows = job_.dropout.kept + (ptrdiff_t{head} * queries_ + block.column + half) * stride;
    U32x4 bits{};
    for (int i = 0; i < block.rows; ++i, bits <<= 1) {
      const int key = block.row + i;
      if (i == 0 || key % kWordBits == 0) {
        const uint32_t* const word = rows + key / kWordBits;
        bits = U32x4{word[0], word[stride], word[2 * stride], word[3 * stride]} << (key % kWordBits);
      }
      simd::store(factors + i * kPanelWidth + half, simd::keep(std::bit_cast<I32x4>(bits) < 0, gain));
    }
  }
}

// The last panel reads whole rows past the end.
int64_t kept_bytes(int64_t rows, int keys) { return (rows + kPanelWidth) * words_for(keys) * (kWordBits / 8); }

void draw_kept(const Dropout& dropout, Random& random, int64_t rows, int keys) {
  const auto threshold = static_cast<uint64_t>((1 - dropout.chance) * 0x1p32);
  uint32_t* word = dropout.kept;
  uint64_t drawn = 0;
  bool has_half = false;
  for (int64_t row = 0; row < rows; ++row) {
    for (int first = 0; first < keys; first += kWordBits) {
      const int count = std::min(kWordBits, keys - first);
      uint32_t bits = 0;
      for (int i = 0; i < count; ++i, has_half = !has_half) {
        drawn = has_half ? drawn << 32 : random.next_bits();
        bits = bits << 1 | static_cast<uint32_t>((drawn >> 32) < threshold);
      }
      *word++ = bits << (kWordBits - count);
    }
  }
}

void unpack_kept(float* kept, const Dropout& dropout, int64_t first_row, int rows, int keys) {
  const uint32_t* words = dropout.kept + first_row * words_for(keys);
  for (int row = 0; row < rows; ++row, words += words_for(keys)) {
    for (int key = 0; key < keys; ++key) {
      *kept++ = static_cast<float>(words[key / kWordBits] << (key % kWordBits) >> (kWordBits - 1));
    }
  }
}

}  // namespace fourlane::kernels
