#include "kernels/gemm/doubles.h"

#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F64x2;

/// The driver counts columns in 32-bit lanes.
constexpr int kLanesEach = 2;

class Doubles final : public BlockedProduct {
 public:
  explicit Doubles(FunctionRef<DoubleProduct(int)> product_at) : product_at_(product_at) {}

  [[nodiscard]] Matrix left(int batch) const override { return product_at_(batch).a; }

  void pack(float* panels, int batch, const Region& part) const override {
    pack_panels(panels, product_at_(batch).b.from(part.row, part.column / kLanesEach), part.rows,
                part.columns / kLanesEach);
  }

  void emit(int batch, const Region& part, const float* sums, ptrdiff_t stride, Pass pass) const override {
    const DoubleProduct product = product_at_(batch);
    const bool adds = product.adds || !pass.is_first;
    const F64x2 factor{product.factor, product.factor};
    const int columns = part.columns / kLanesEach;
    double* out = product.out + part.row * product.stride + part.column / kLanesEach;
    for (int row = 0; row < part.rows; ++row, out += product.stride, sums += stride) {
      int column = 0;
      for (; column + 1 < columns; column += 2) {
        const F64x2 scaled = factor * simd::load<F64x2>(sums + kLanesEach * column);
        simd::store(out + column, adds ? scaled + simd::load<F64x2>(out + column) : scaled);
      }
      if (column == columns) continue;
      out[column] = product.factor * simd::load<double>(sums + kLanesEach * column) + (adds ? out[column] : 0);
    }
  }

 private:
  FunctionRef<DoubleProduct(int)> product_at_;
};

}  // namespace

void gemm_doubles(const ProductSize& size, FunctionRef<DoubleProduct(int batch)> product_at) {
  multiply_blocked({size.batches, size.rows, size.columns * kLanesEach, size.depth}, Doubles(product_at),
                   float64_kernel());
}

}  // namespace fourlane::kernels
