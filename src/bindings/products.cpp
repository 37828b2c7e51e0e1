// Products that have no gradient, and what the kernels found out about this engine.
#include "bindings/bind.h"
#include "kernels/gemm/doubles.h"
#include "ops/products/integer.h"
#include "simd/byte_dot.h"

namespace fourlane::bindings {
namespace {

/// out += factor * a @ b on float64 matrices that an extension holds, by their addresses and strides in elements.
void add_product(int rows, int columns, int depth, double factor, int a, int a_row_stride, int a_column_stride, int b,
                 int b_row_stride, int b_column_stride, int out, int out_stride) {
  if (rows == 0 || columns == 0 || depth == 0) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address crosses the border as a number.
  const auto at = [](int address) { return reinterpret_cast<double*>(address); };
  const kernels::DoubleProduct product{{at(a), DType::kFloat64, a_row_stride, a_column_stride},
                                       {at(b), DType::kFloat64, b_row_stride, b_column_stride},
                                       at(out),
                                       out_stride,
                                       factor,
                                       true};
  kernels::gemm_doubles({1, rows, columns, depth}, [&](int /*batch*/) { return product; });
}

}  // namespace

EMSCRIPTEN_BINDINGS(products) {
  bind("matmulInteger", ops::matmul_integer);
  bind("addProduct", add_product);
  bind("byteDot", simd::byte_dot);
}

}  // namespace fourlane::bindings
