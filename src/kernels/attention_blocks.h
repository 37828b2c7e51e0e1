#pragma once

#include <algorithm>

#include "kernels/attention.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/pack.h"
#include "simd/vector.h"

// What the two passes of attention share. A block's rows are keys, and its columns one panel of queries.
namespace fourlane::kernels {

/// The matrices of one operand, one per head.
class Heads {
 public:
  Heads(const Strided& operand, int query_heads);

  [[nodiscard]] Matrix operator[](int query_head) const;
  [[nodiscard]] float* row(int query_head, int index) const {
    return const_cast<float*>((*this)[query_head].from(index, 0).floats());
  }
  /// How many neighbouring query heads have one matrix.
  [[nodiscard]] int sharing() const { return sharing_; }

 private:
  const Strided* operand_;
  Layout leading_;
  int sharing_;
};

/// The running softmax of four queries.
struct Running {
  simd::F32x4 top = simd::constant<-simd::kInfinity>();
  simd::F32x4 total{};

  /// What turns exponentials into weights; 0 for a query that sees no key.
  [[nodiscard]] simd::F32x4 share() const { return simd::keep(total != simd::F32x4{}, simd::constant<1>() / total); }
};

/// What is taken from scores before exp. A query that has seen no key must not compute -inf minus -inf.
inline simd::F32x4 shift_for(simd::F32x4 top) { return simd::keep(top != simd::constant<-simd::kInfinity>(), top); }

/// `mask` holds, as floats, the entries of a mask of `dtype`.
void apply_mask(float* scores, const float* mask, DType dtype, int count);

class AttentionBlocks {
 public:
  explicit AttentionBlocks(const Attention& job);

 protected:
  /// How many keys `query` may see.
  [[nodiscard]] int visible_keys(int query) const {
    return job_.causal ? std::max(keys_ - (queries_ - 1 - query), 0) : keys_;
  }

  /// From `query` on, which starts a panel.
  [[nodiscard]] Running* statistics_of(int head, int query) const;

  /// Packs `count` queries, times the scale.
  void pack_queries(float* panels, int head, int first, int count) const;

  /// The masked scores of a block. Both passes get the same bits. `scratch` is as large as `scores`.
  void score(float* scores, float* scratch, int head, const Region& block, const float* queries) const;

  /// What dropout multiplies a block's weights by.
  void dropout_factors(float* factors, int head, const Region& block) const;

  const Attention& job_;
  int rank_;
  int heads_;
  int queries_;
  int keys_;
  int key_size_;
  int value_size_;
  Heads out_;
  Heads query_;
  Heads key_;
  Heads value_;
  Heads mask_;
};

}  // namespace fourlane::kernels
