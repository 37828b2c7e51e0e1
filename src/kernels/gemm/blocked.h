#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/micro_kernel.h"
#include "kernels/gemm/pack.h"

namespace fourlane::kernels {

/// `batches` products of [rows, depth] by [depth, columns]. None of the four is 0.
struct ProductSize {
  int batches;
  int rows;
  int columns;
  int depth;
};

/// A long depth is summed in several passes over the output.
struct Pass {
  bool is_first;
  bool is_last;

  /// The first pass adds bias and residual, later ones add to what is there, and the last applies the activation.
  [[nodiscard]] Output of(Output output) const {
    if (!is_first) {
      output.bias = nullptr;
      output.residual = output.data;
    }
    if (!is_last) output.activation = nullptr;
    return output;
  }
};

/// What the blocked driver needs to know of a product's operands. Its functions run on worker threads.
class BlockedProduct {
 public:
  /// The operand that is read where it lies.
  [[nodiscard]] virtual Matrix left(int batch) const = 0;
  /// Packs a part of the other one, whose rows are the depth.
  virtual void pack(float* panels, int batch, const Region& part) const = 0;
  /// Where a part's sums lie in the result, if they may be written straight there; else `data` is null.
  [[nodiscard]] virtual Output place_of(int /*batch*/, const Region& /*part*/) const { return {nullptr, 0}; }
  /// Takes the sums of a part of the result.
  virtual void emit(int batch, const Region& part, const float* sums, ptrdiff_t stride, Pass pass) const = 0;

 protected:
  ~BlockedProduct() = default;
};

/// Runs a product through a micro-kernel in cache-sized blocks, on all threads. Columns count 32-bit lanes, so that a
/// float64 column is two.
void multiply_blocked(const ProductSize& size, const BlockedProduct& product,
                      const MicroKernel& kernel = float32_kernel());

}  // namespace fourlane::kernels
