#include "kernels/attention_blocks.h"

#include <array>

#include "base/arithmetic.h"
#include "kernels/copy.h"
#include "kernels/gemm/micro_kernel.h"
#include "kernels/random.h"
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

template <uint32_t kBits>
U32x4 word() {
  return std::bit_cast<U32x4>(simd::bit_pattern<kBits>());
}

/// Fills a panel, for 8 rows from `first_row` on, with `kept` or 0. Each row has 64 random bits: half of them start a
/// Weyl sequence along the keys, and the rest enter between the two rounds that mix it.
[[gnu::noinline]] void draw_panel(float* panel, const Dropout& dropout, float kept, int64_t first_row, int first_key,
                                  int keys) {
  constexpr uint32_t kStep = 0x9E3779B9;
  const I32x4 threshold = I32x4{} + static_cast<int>(dropout.chance * 0x1p30);
  for (int half = 0; half < kPanelWidth; half += kLanes) {
    U32x4 counter{};
    U32x4 salt{};
    for (int lane = 0; lane < kLanes; ++lane) {
      const uint64_t bits = Random::seeded(dropout.seed + first_row + half + lane).state[0];
      counter[lane] = static_cast<uint32_t>(bits) + kStep * first_key;
      salt[lane] = bits >> 32;
    }
    for (int key = 0; key < keys; ++key, counter += word<kStep>()) {
      U32x4 mixed = ((counter ^ (counter >> 16)) * word<0x7FEB352D>()) ^ salt;
      mixed = (mixed ^ (mixed >> 15)) * word<0x846CA68B>();
      simd::store(panel + key * kPanelWidth + half,
                  simd::keep(std::bit_cast<I32x4>(mixed >> 2) >= threshold, simd::splat(kept)));
    }
  }
}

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

void AttentionBlocks::draw_factors(float* factors, int head, const Region& block) const {
  draw_panel(factors, job_.dropout, static_cast<float>(job_.dropout.gain()), int64_t{head} * queries_ + block.column,
             block.row, block.rows);
}

void draw_kept(float* kept, const Dropout& dropout, int64_t first_row, int rows, int keys) {
  constexpr int kKeys = 128;
  std::array<float, kKeys * kPanelWidth + kLanes> panel;
  for (int row = 0; row < rows; row += kPanelWidth) {
    for (int key = 0; key < keys; key += kKeys) {
      const int count = std::min(kKeys, keys - key);
      draw_panel(panel.data(), dropout, 1, first_row + row, key, count);
      transpose(kept + row * keys + key, keys, panel.data(), kPanelWidth, count, std::min(kPanelWidth, rows - row));
    }
  }
}

}  // namespace fourlane::kernels
