#include "kernels/gemm/gemm.h"

#include <algorithm>
#include <array>

#include "kernels/gemm/one_row.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

/// A batch of products, either as given or as (bᵀ @ aᵀ)ᵀ, which swaps the roles of the operands.
class Oriented final : public BlockedProduct {
 public:
  Oriented(const ProductSize& size, FunctionRef<Product(int)> product_at, bool is_transposed)
      : size_(size), product_at_(product_at), is_transposed_(is_transposed) {
    if (is_transposed) std::swap(size_.rows, size_.columns);
  }

  [[nodiscard]] const ProductSize& size() const { return size_; }

  [[nodiscard]] Matrix left(int batch) const override {
    return is_transposed_ ? product_at_(batch).b.transposed() : product_at_(batch).a;
  }
  [[nodiscard]] Matrix right(int batch) const {
    return is_transposed_ ? product_at_(batch).a.transposed() : product_at_(batch).b;
  }

  void pack(float* panels, int batch, const Region& part) const override {
    pack_panels(panels, right(batch).from(part.row, part.column), part.rows, part.columns);
  }

  [[nodiscard]] Output place_of(int batch, const Region& part) const override {
    if (is_transposed_) return {nullptr, 0};
    const Output output = product_at_(batch).output;
    return {output.data + part.row * output.stride + part.column, output.stride};
  }

  void emit(int batch, const Region& part, const float* sums, ptrdiff_t stride, Pass pass) const override {
    const Output output = pass.of(product_at_(batch).output);
    if (is_transposed_) {
      finish_transposed(output, {part.column, part.row, part.columns, part.rows}, sums, stride);
    } else {
      finish(output, part, sums, stride);
    }
  }

  [[nodiscard]] bool has_few_rows() const {
    const Matrix matrix = right(0);
    return size_.rows <= kFewRows && left(0).has_float_rows() && (matrix.row_stride == 1 || matrix.column_stride == 1);
  }

  /// Rough cycles for the blocked driver: padded multiply-adds, packing, and copies of what it cannot use in place.
  [[nodiscard]] double blocked_cost() const {
    const double rows = size_.rows;
    const double columns = std::ceil(static_cast<double>(size_.columns) / kPanelWidth) * kPanelWidth;
    const double per_packed = right(0).dtype == DType::kFloat32 ? 0.6 : 4;
    const double per_left = left(0).has_float_rows() ? 0 : 0.6 * std::ceil(columns / 100);
    const double per_result = is_transposed_ ? 0.5 : 0;
    return (rows * columns / 8 + columns * per_packed + rows * per_left) * size_.depth + rows * columns * per_result;
  }

 private:
  ProductSize size_;
  FunctionRef<Product(int)> product_at_;
  bool is_transposed_;
};

void multiply_few_rows(const Oriented& product) {
  const ProductSize& size = product.size();
  const bool by_dots = product.right(0).row_stride == 1;
  // Combined rows are read in long pieces, for the prefetcher. Dot products share their rows of the matrix among
  // several vectors, so then they take few at a time, while those are cached.
  constexpr int kMostColumns = 2048;
  const int unit = by_dots ? 16 : round_up(std::clamp(divide_up(size.columns, thread_count()), 256, kMostColumns), 16);
  const int most_units = by_dots && size.rows > 1 ? 1 : kMostColumns / unit;
  const int units = divide_up(size.columns, unit);
  parallel_for(size.batches * units, int64_t{unit} * size.depth * size.rows / 3, [&](int begin, int end, int) {
    std::array<float, kFewRows * kMostColumns + simd::kLanes> sums;
    while (begin < end) {
      const int batch = begin / units;
      const int count = std::min({end - begin, most_units, units - begin % units});
      const int column = begin % units * unit;
      const int columns = std::min(count * unit, size.columns - column);
      const Matrix vectors = product.left(batch);
      const Matrix matrix = product.right(batch).from(0, column);
      for (int row = 0; row < size.rows; ++row) {
        float* out = sums.data() + row * kMostColumns;
        if (by_dots) {
          dot_rows(out, vectors.from(row, 0).floats(), matrix.transposed(), columns, size.depth);
        } else {
          combine_rows(out, vectors.from(row, 0).floats(), matrix, size.depth, columns);
        }
      }
      product.emit(batch, {0, column, size.rows, columns}, sums.data(), kMostColumns, {true, true});
      begin += count;
    }
  });
}

}  // namespace

void gemm(const ProductSize& size, FunctionRef<Product(int batch)> product_at) {
  const Oriented given(size, product_at, false);
  const Oriented swapped(size, product_at, true);
  if (given.has_few_rows() || swapped.has_few_rows()) {
    multiply_few_rows(given.has_few_rows() ? given : swapped);
    return;
  }
  const Oriented& cheaper = given.blocked_cost() <= swapped.blocked_cost() ? given : swapped;
  multiply_blocked(cheaper.size(), cheaper);
}

void gemm_int64(uint64_t* out, const uint64_t* a, const uint64_t* b, int rows, int columns, int depth) {
  parallel_for(rows, int64_t{columns} * depth, [&](int begin, int end, int) {
    for (ptrdiff_t row = begin; row < end; ++row) {
      uint64_t* sums = out + row * columns;
      std::fill_n(sums, columns, 0);
      for (ptrdiff_t k = 0; k < depth; ++k) {
        const uint64_t scale = a[row * depth + k];
        const uint64_t* terms = b + k * columns;
        for (int column = 0; column < columns; ++column) sums[column] += scale * terms[column];
      }
    }
  });
}

}  // namespace fourlane::kernels
