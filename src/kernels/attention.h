#pragma once

#include <cstdint>

#include "kernels/random.h"
#include "kernels/strided.h"

namespace fourlane::kernels {

/// Which weights are dropped. The queries of all heads count as rows.
struct Dropout {
  double chance;
  uint32_t* kept;  ///< A bit for each weight, in whole words for each row. Null if `chance` is 0.

  /// What multiplies the weights that are kept.
  [[nodiscard]] double gain() const { return chance < 1 ? 1 / (1 - chance) : 0; }
};

/// All have one rank, and are [..., heads, rows, columns] with the same leading sizes, except that the heads of
/// `key` and `value` may divide the others'. All but `mask` are float32 with contiguous rows. No size is 0.
struct Attention {
  Strided out;
  Strided query;
  Strided key;
  Strided value;
  Strided mask;  ///< [..., queries, keys] of bool or a float; its base is null if there is none.
  float scale;
  bool causal;
  Dropout dropout;
  void* statistics;  ///< Null, or where `attend` leaves what `attend_backward` needs of each softmax.
};

/// The size of `statistics`, for `heads` in all batches together.
int64_t statistics_bytes(int heads, int queries);

/// Holds scores for only a block of keys and a few queries at a time.
void attend(const Attention& attention);

/// Float32, and shaped as their namesakes in Attention. `out` has any strides; the others start as zeros.
struct AttentionGradients {
  Strided out;
  Strided query;
  Strided key;
  Strided value;
  Strided mask;  ///< Its base is null if it is not wanted. Elements that repeat get the sum.
};

/// Computes the weights again, a block at a time, and adds up the gradients from that of `out`.
void attend_backward(const Attention& attention, const AttentionGradients& gradients);

/// The size of `Dropout::kept`.
int64_t kept_bytes(int64_t rows, int keys);

/// Draws what Random::fill_bernoulli would for the whole matrix, so that a seed drops the same weights as `dropout`.
void draw_kept(const Dropout& dropout, Random& random, int64_t rows, int keys);

/// Writes 1 for each weight that is kept, else 0, to `kept` [rows, keys].
void unpack_kept(float* kept, const Dropout& dropout, int64_t first_row, int rows, int keys);

}  // namespace fourlane::kernels
