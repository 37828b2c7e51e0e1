#include <algorithm>
#include <array>

#include "kernels/attention.h"
#include "kernels/attention_blocks.h"
#include "kernels/copy.h"
#include "kernels/gemm/micro_kernel.h"
#include "runtime/pool.h"
#include "simd/exponential.h"

// With weights P, dropout factors D and the output's gradient G, the slope of the scores is
//   S = P * (D * (G @ valueᵀ) - rowsum(G * out)),
// and the gradients are S @ key, Sᵀ @ query and (D * P)ᵀ @ G. The first sums over keys, a panel of queries at a time.
// The other two sum over queries, so S and D * P are kept for a strip of several panels.
namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::kLanes;

// A whole number of tiles of 5 or 6 rows.
constexpr int kKeyBlock = 120;
// The depth of the products that sum over queries.
constexpr int kStrip = 8 * kPanelWidth;
constexpr int kBlockFloats = kKeyBlock * kPanelWidth;

/// One thread's scratch.
struct Workspace {
  using Block = std::array<float, kBlockFloats>;
  using Strip = std::array<float, kKeyBlock * kStrip>;

  Block scores;
  Block slopes;
  Block factors;
  Strip strip_weights;
  Strip strip_slopes;
  std::array<float, kStrip> expected;  ///< rowsum(G * out).
};

/// The part of it whose size depends on the heads': each is a strip of queries, packed.
struct Packed {
  float* queries;     ///< Panels of queries.
  float* grads;       ///< Panels of queries.
  float* query_sums;  ///< Panels of queries.
  float* query_rows;  ///< Panels of columns.
  float* grad_rows;   ///< Panels of columns.
  float* product;     ///< A block of keys.
};

[[gnu::noinline]] void add_rows(float* target, ptrdiff_t stride, const float* sums, ptrdiff_t sums_stride, int rows,
                                int columns) {
  finish({target, stride, nullptr, false, target}, {0, 0, rows, columns}, sums, sums_stride);
}

class Backward : AttentionBlocks {
 public:
  Backward(const Attention& job, const AttentionGradients& gradients)
      : AttentionBlocks(job),
        gradients_(gradients),
        grad_(gradients.out, heads_),
        query_grad_(gradients.query, heads_),
        key_grad_(gradients.key, heads_),
        value_grad_(gradients.value, heads_),
        mask_grad_(gradients.mask, heads_) {}

  void run() const {
    // Heads that add to the same elements are one task, which fixes the order of the sums.
    int together = key_.sharing();
    while (together % value_.sharing() != 0) together += key_.sharing();
    if (gradients_.mask.base != nullptr && gradients_.mask.layout.leading(rank_ - 2).has_repeats()) together = heads_;
    const int64_t size = round_up<int64_t>(std::max(key_size_, value_size_), kPanelWidth);
    const int64_t strip = size * round_up(std::min(kStrip, queries_), kPanelWidth);
    constexpr int kFixed = sizeof(Workspace) / sizeof(float);
    const WorkerScratch<float> scratch(kFixed + 5 * strip + size * std::clamp(keys_, kPanelWidth, kKeyBlock));
    parallel_for(heads_ / together, size * queries_ * keys_ * together, [&](int begin, int end, int worker) {
      Workspace& space = *reinterpret_cast<Workspace*>(scratch[worker]);
      float* const at = scratch[worker] + kFixed;
      const Packed packed{at, at + strip, at + 2 * strip, at + 3 * strip, at + 4 * strip, at + 5 * strip};
      space.factors.fill(1);
      for (int head = begin * together; head < end * together; ++head) {
        for (int first = 0; first < queries_; first += kStrip) pass_strip(head, first, space, packed);
      }
    });
  }

 private:
  void pass_strip(int head, int first_query, Workspace& space, const Packed& packed) const {
    const int queries = std::min(kStrip, queries_ - first_query);
    const Matrix grads = grad_[head].from(first_query, 0);
    pack_queries(packed.queries, head, first_query, queries);
    pack_panels(packed.grads, grads.transposed(), value_size_, queries);
    pack_panels(packed.query_rows, query_[head].from(first_query, 0), queries, key_size_);
    pack_panels(packed.grad_rows, grads, queries, value_size_);
    // The outputs borrow the place of the sums.
    pack_panels(packed.query_sums, out_[head].from(first_query, 0).transposed(), value_size_, queries);
    const int padded = round_up(queries, kPanelWidth);
    for (int query = 0; query < padded; query += kLanes) {
      F32x4 sum{};
      for (int i = 0, at = lanes_of(query, value_size_); i < value_size_; ++i, at += kPanelWidth) {
        sum = simd::multiply_add(simd::load(packed.query_sums + at), simd::load(packed.grads + at), sum);
      }
      simd::store(&space.expected[query], sum);
    }
    std::fill_n(packed.query_sums, padded * key_size_, 0.0F);

    const int visible = visible_keys(first_query + queries - 1);
    for (int first_key = 0; first_key < visible; first_key += kKeyBlock) {
      const int keys = std::min(kKeyBlock, visible - first_key);
      for (int query = 0; query < queries; query += kPanelWidth) {
        const int width = std::min(kPanelWidth, queries - query);
        const int seen = std::clamp(visible_keys(first_query + query + width - 1) - first_key, 0, keys);
        if (seen > 0) pass_block(head, {first_key, first_query + query, seen, width}, space, packed);
        for (int at = seen * kStrip + query; at < keys * kStrip; at += kStrip) {
          simd::store(&space.strip_weights[at], std::array<F32x4, 2>{});
          simd::store(&space.strip_slopes[at], std::array<F32x4, 2>{});
        }
      }
      const Region strip{first_key, first_query, keys, queries};
      add_product(value_grad_[head], strip, space.strip_weights.data(), packed.grad_rows, value_size_, packed.product);
      add_product(key_grad_[head], strip, space.strip_slopes.data(), packed.query_rows, key_size_, packed.product);
    }
    for (int query = 0; query < queries; query += kPanelWidth) {
      transpose(query_grad_.row(head, first_query + query), query_grad_[head].row_stride,
                packed.query_sums + query * key_size_, kPanelWidth, key_size_, std::min(kPanelWidth, queries - query));
    }
  }

  /// Where four queries start, in panels of `depth`.
  static int lanes_of(int query, int depth) { return (query - query % kPanelWidth) * depth + query % kPanelWidth; }

  /// Fills the block's part of the strips, and adds to the gradients of its queries and of the mask.
  [[gnu::noinline]] void pass_block(int head, const Region& block, Workspace& space, const Packed& packed) const {
    const int query = block.column % kStrip;
    const Matrix keys = key_[head].from(block.row, 0);
    const Matrix values = value_[head].from(block.row, 0);
    score(space.scores.data(), space.slopes.data(), head, block, packed.queries + query * key_size_);
    multiply_rows(space.slopes.data(), kPanelWidth, values.floats(), values.row_stride, block.rows,
                  packed.grads + query * value_size_, 1, value_size_);
    if (job_.dropout.chance > 0) dropout_factors(space.factors.data(), head, block);
    const F32x4 scale = simd::splat(job_.scale);
    for (int half = 0; half < kPanelWidth; half += kLanes) {
      const Running& softmax = statistics_of(head, block.column)[half / kLanes];
      const F32x4 shift = shift_for(softmax.top);
      const F32x4 share = softmax.share();
      const F32x4 expected = simd::load(&space.expected[query + half]);
      const int end = block.rows * kPanelWidth;
      for (int at = half, in_strip = query + half; at < end; at += kPanelWidth, in_strip += kStrip) {
        const F32x4 weight = simd::exp_bounded(simd::load(&space.scores[at]) - shift) * share;
        const F32x4 factor = simd::load(&space.factors[at]);
        const F32x4 slope = weight * (simd::load(&space.slopes[at]) * factor - expected);
        simd::store(&space.scores[at], slope);
        simd::store(&space.slopes[at], slope * scale);
        simd::store(&space.strip_slopes[in_strip], slope * scale);
        simd::store(&space.strip_weights[in_strip], weight * factor);
      }
    }
    multiply_columns(packed.product, keys.floats(), keys.row_stride, key_size_, space.slopes.data(), block.rows);
    add_rows(packed.query_sums + query * key_size_, 0, packed.product, 0, 1, key_size_ * kPanelWidth);
    if (gradients_.mask.base != nullptr) add_to_mask(head, block, space.scores.data());
  }

  void add_to_mask(int head, const Region& block, const float* slopes) const {
    const Matrix mask = mask_grad_[head].from(block.column, block.row);
    auto* const sums = const_cast<float*>(mask.floats());
    for (int key = 0; key < block.rows; ++key) {
      for (int query = 0; query < block.columns; ++query) {
        sums[query * mask.row_stride + key * mask.column_stride] += slopes[key * kPanelWidth + query];
      }
    }
  }

  /// Adds `left` [keys, queries] times `panels` [queries, size] to those keys' rows of `target`.
  [[gnu::noinline]] static void add_product(const Matrix& target, const Region& strip, const float* left,
                                            const float* panels, int size, float* product) {
    const int count = divide_up(size, kPanelWidth);
    multiply_rows(product, count * kPanelWidth, left, kStrip, strip.rows, panels, count, strip.columns);
    add_rows(const_cast<float*>(target.from(strip.row, 0).floats()), target.row_stride, product, count * kPanelWidth,
             strip.rows, size);
  }

  const AttentionGradients& gradients_;
  Heads grad_;
  Heads query_grad_;
  Heads key_grad_;
  Heads value_grad_;
  Heads mask_grad_;
};

}  // namespace

void attend_backward(const Attention& attention, const AttentionGradients& gradients) {
  Backward(attention, gradients).run();
}

}  // namespace fourlane::kernels
