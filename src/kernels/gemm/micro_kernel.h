#pragma once

#include <array>
#include <cstddef>

#include "simd/vector.h"

/// The register tile of every dense product. The right operand comes in packed panels; the left one is broadcast
/// from where it lies, so that a weight needs no second copy. The depth is at least 1.
namespace fourlane::kernels {

/// V8 has 15 vector registers on x86. A tile of 6 x 8 takes 12 for sums, 2 for the panel and 1 for the broadcast.
/// Without a fused multiply-add the product needs one too, which leaves room for 5 rows.
inline constexpr int kTileRows = simd::kRelaxed ? 6 : 5;

/// The tiles for one kind of number. Whatever that is, panels and sums are addressed in 32-bit lanes, as floats are: a
/// step of a panel is two vectors, and so is a row of a tile's sums.
struct MicroKernel {
  struct Tile {
    int rows;
    void (*multiply)(float* sums, ptrdiff_t sums_stride, const void* left, ptrdiff_t stride, const float* panel,
                     int depth);
  };

  int left_bytes;  ///< What a step of depth takes from each row of the left operand.
  int most_rows;
  std::array<Tile, 6> tiles;  ///< Entry i is the highest tile of at most i + 1 rows.

  /// As multiply_rows below.
  void multiply(float* sums, ptrdiff_t sums_stride, const void* left, ptrdiff_t stride, int rows, const float* panels,
                int panel_count, int depth) const;
};

const MicroKernel& float32_kernel();
const MicroKernel& float64_kernel();
/// A step is two int16 values, or four bytes for the dot-add. The sums are int32.
const MicroKernel& word_pair_kernel();
const MicroKernel& byte_quad_kernel();

/// sums[r][c] = Σ left[r * stride + k] * panels[k][c], over `panel_count` consecutive panels.
void multiply_rows(float* sums, ptrdiff_t sums_stride, const float* left, ptrdiff_t stride, int rows,
                   const float* panels, int panel_count, int depth);

/// sums[r][c] = Σ left[k * stride + r] * panel[k][c]. The sums have the form of a panel too.
void multiply_columns(float* sums, const float* left, ptrdiff_t stride, int rows, const float* panel, int depth);

}  // namespace fourlane::kernels
