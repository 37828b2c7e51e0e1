#pragma once

#include "base/function_ref.h"
#include "kernels/gemm/blocked.h"

namespace fourlane::kernels {

/// With no more rows than this on one side, and those contiguous float32, a product takes the one-row kernels.
inline constexpr int kFewRows = 3;

struct Product {
  Matrix a;
  Matrix b;
  Output output;
};

/// output = a @ b for each batch. Batches differ in their addresses alone.
void gemm(const ProductSize& size, FunctionRef<Product(int batch)> product_at);

/// out = a @ b for contiguous int64 matrices. They pass as unsigned, so that overflow wraps.
void gemm_int64(uint64_t* out, const uint64_t* a, const uint64_t* b, int rows, int columns, int depth);

}  // namespace fourlane::kernels
