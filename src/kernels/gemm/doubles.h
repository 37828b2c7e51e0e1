#pragma once

#include "base/function_ref.h"
#include "kernels/gemm/blocked.h"

namespace fourlane::kernels {

/// out = factor * a @ b in float64; if it `adds`, on top of what `out` holds.
struct DoubleProduct {
  Matrix a;
  Matrix b;
  double* out;
  ptrdiff_t stride;  ///< From one row of `out` to the next.
  double factor = 1;
  bool adds = false;
};

/// Batches differ in their addresses alone.
void gemm_doubles(const ProductSize& size, FunctionRef<DoubleProduct(int batch)> product_at);

}  // namespace fourlane::kernels
