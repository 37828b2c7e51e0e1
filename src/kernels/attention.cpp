#include "kernels/attention.h"

#include <algorithm>
#include <array>

#include "kernels/attention_blocks.h"
#include "kernels/copy.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/micro_kernel.h"
#include "kernels/gemm/one_row.h"
#include "kernels/gemm/pack.h"
#include "kernels/softmax.h"
#include "runtime/pool.h"
#include "simd/exponential.h"

// Queries are packed in panels, so scores come out as [key][query]. The softmax then runs down the lanes with no
// shuffle, its result is already a panel for the second product, and keys and values are read where they lie.
namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;

// A block's scores stay in the L1 cache. It is a whole number of tiles of 5 or 6 rows.
constexpr int kKeyBlock = 300;
// This many queries use each block of keys and values while it is cached.
constexpr int kQueryBlock = 4 * kPanelWidth;
// Up to this many queries would leave a panel mostly empty, and take the one-row kernels.
constexpr int kFewQueries = 2;

/// Turns four queries' scores into weights, and returns the factor by which their earlier sums shrink.
F32x4 weigh_scores(float* scores, int keys, Running& running) {
  const auto at = [&](int key) { return simd::load(scores + key * kPanelWidth); };
  F32x4 top = running.top;
  F32x4 other_top = at(keys - 1);
  for (int key = 0; key + 1 < keys; key += 2) {
    top = simd::pick_max(top, at(key));
    other_top = simd::pick_max(other_top, at(key + 1));
  }
  top = simd::pick_max(top, other_top);
  const F32x4 shift = shift_for(top);
  F32x4 total{};
  for (const float* end = scores + keys * kPanelWidth; scores != end; scores += kPanelWidth) {
    const F32x4 weight = simd::exp_bounded(simd::load(scores) - shift);
    simd::store(scores, weight);
    total += weight;
  }
  const F32x4 shrink = simd::exp_bounded(running.top - shift);
  running = {top, simd::multiply_add(running.total, shrink, total)};
  return shrink;
}

class Attender : AttentionBlocks {
 public:
  using AttentionBlocks::AttentionBlocks;

  void run() const {
    const int64_t query_cost = int64_t{keys_} * (int64_t{key_size_} + value_size_) / 6;
    const bool is_few = queries_ <= kFewQueries && job_.statistics == nullptr && job_.dropout.chance == 0;
    const int block = is_few ? 1 : kQueryBlock;
    const int blocks = divide_up(queries_, block);
    const WorkerScratch<float> scratch(is_few ? 2 * (int64_t{keys_} + kLanes) + value_size_
                                              : kQueryBlock * (int64_t{key_size_} + value_size_) +
                                                    kPanelWidth * (int64_t{value_size_} + 2 * kKeyBlock));
    parallel_for(heads_ * blocks, query_cost * std::min(block, queries_) + 500, [&](int begin, int end, int worker) {
      for (int task = begin; task < end; ++task) {
        if (is_few) {
          attend_one(task / blocks, task % blocks, scratch[worker]);
        } else {
          attend_block(task / blocks, task % blocks * block, scratch[worker]);
        }
      }
    });
  }

 private:
  void attend_one(int head, int query, float* scores) const {
    const int keys = visible_keys(query);
    float* mask = scores + keys + kLanes;
    float* sums = mask + keys + kLanes;
    dot_rows(scores, query_[head].from(query, 0).floats(), key_[head], keys, key_size_);
    rescale_row(scores, scores, keys, job_.scale, 0);
    if (job_.mask.base != nullptr) {
      pack_rows(mask, 1, mask_[head].from(query, 0).transposed(), keys, 1);
      apply_mask(scores, mask, job_.mask.dtype, keys);
    }
    const float top = largest_in_row(scores, keys);
    const double total = exponentiate_row(scores, scores, keys, top == -simd::kInfinity ? 0 : top);
    combine_rows(sums, scores, value_[head], keys, value_size_);
    rescale_row(out_.row(head, query), sums, value_size_, total == 0 ? 0 : static_cast<float>(1 / total), 0);
  }

  void attend_block(int head, int first_query, float* packed_queries) const {
    const int queries = std::min(kQueryBlock, queries_ - first_query);
    const int padded = round_up(queries, kPanelWidth);
    float* sums = packed_queries + kQueryBlock * key_size_;
    float* scratch = sums + kQueryBlock * value_size_;
    pack_queries(packed_queries, head, first_query, queries);
    for (int at = 0; at < padded * value_size_; at += kLanes) simd::store(sums + at, F32x4{});
    std::array<Running, kQueryBlock / kLanes> running;

    for (int first_key = 0; first_key < keys_; first_key += std::min(kKeyBlock, keys_ - first_key)) {
      for (int query = 0; query < queries; query += kPanelWidth) {
        const int width = std::min(kPanelWidth, queries - query);
        const int keys = std::min(kKeyBlock, visible_keys(first_query + query + width - 1) - first_key);
        if (keys <= 0) continue;
        add_keys(head, {first_key, first_query + query, keys, width}, packed_queries + query * key_size_,
                 sums + query * value_size_, &running[query / kLanes], scratch);
      }
    }

    if (job_.statistics != nullptr) std::copy_n(running.data(), padded / kLanes, statistics_of(head, first_query));
    for (int query = 0; query < queries; query += kLanes) {
      const F32x4 scale = running[query / kLanes].share();
      float* lanes = sums + (query - query % kPanelWidth) * value_size_ + query % kPanelWidth;
      for (int i = 0; i < value_size_; ++i)
        simd::store(lanes + i * kPanelWidth, simd::load(lanes + i * kPanelWidth) * scale);
      transpose(out_.row(head, first_query + query), out_[head].row_stride, lanes, kPanelWidth, value_size_,
                std::min(kLanes, queries - query));
    }
  }

  /// Adds a block of keys (the rows of `block`) to the sums of a panel of queries (its columns).
  void add_keys(int head, const Region& block, const float* queries, float* sums, Running* running,
                float* scores) const {
    float* mask = scores + kKeyBlock * kPanelWidth;
    float* weighted = mask + kKeyBlock * kPanelWidth;
    const Matrix values = value_[head].from(block.row, 0);
    score(scores, mask, head, block, queries);
    const F32x4 shrink_low = weigh_scores(scores, block.rows, running[0]);
    const F32x4 shrink_high = weigh_scores(scores + kLanes, block.rows, running[1]);
    if (job_.dropout.chance > 0) {
      dropout_factors(mask, head, block);
      for (int at = 0; at < block.rows * kPanelWidth; at += kLanes) {
        simd::store(scores + at, simd::load(scores + at) * simd::load(mask + at));
      }
    }
    multiply_columns(weighted, values.floats(), values.row_stride, value_size_, scores, block.rows);
    for (int i = 0; i < value_size_; ++i, sums += kPanelWidth, weighted += kPanelWidth) {
      simd::store(sums, simd::multiply_add(simd::load(sums), shrink_low, simd::load(weighted)));
      simd::store(sums + kLanes,
                  simd::multiply_add(simd::load(sums + kLanes), shrink_high, simd::load(weighted + kLanes)));
    }
  }
};

}  // namespace

void attend(const Attention& attention) { Attender(attention).run(); }

}  // namespace fourlane::kernels
