#include "kernels/gemm/blocked.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/gemm/micro_kernel.h"
#include "runtime/pool.h"

namespace fourlane::kernels {
namespace {

// A tile's rows, this deep, stay in the L1 cache while the panels pass by.
constexpr int kMaxDepth = 1024;
// A block of panels takes half of a small L2 cache.
constexpr int kBlockFloats = 64 * 1024;
constexpr int kMaxColumns = 128;
// Threads share rows in units of whole tiles and whole vectors, and finish up to a strip of them at a time.
constexpr int kMostStripRows = 100;

// Added to scratch strides, so that rows do not all fall in one cache set.
constexpr int kSkew = 16;

/// The size of the equal parts, each at most `limit`, that `total` divides into.
int even_part(int total, int limit) { return divide_up(total, divide_up(total, limit)); }

bool is_read_in_place(const Matrix& left) { return left.column_stride == 1 && !is_half(left.dtype); }

class Driver {
 public:
  Driver(const ProductSize& size, const BlockedProduct& product, const MicroKernel& kernel)
      : size_(size),
        product_(product),
        kernel_(kernel),
        step_lanes_(kernel.left_bytes / static_cast<int>(sizeof(float))),
        unit_rows_(std::lcm(kernel.most_rows, simd::kLanes)),
        depth_(even_part(size.depth, kMaxDepth / step_lanes_)),
        columns_(even_part(divide_up(size.columns, kPanelWidth),
                           std::min(kMaxColumns, kBlockFloats / depth_) / kPanelWidth) *
                 kPanelWidth),
        blocks_(divide_up(size.columns, columns_)),
        units_(divide_up(size.rows, unit_rows_)),
        strip_rows_(std::min(size.rows, kMostStripRows)),
        panels_(int64_t{depth_} * columns_),
        sums_(int64_t{strip_rows_} * (columns_ + kSkew)),
        rows_(is_read_in_place(product.left(0)) ? 0 : int64_t{strip_rows_} * (depth_ + kSkew) * step_lanes_) {}

  void run() {
    for (int first = 0; first < size_.depth; first += std::min(depth_, size_.depth - first)) {
      packed_block_.fill(-1);
      parallel_for(size_.batches * blocks_ * units_, int64_t{unit_rows_} * columns_ * depth_ / 8 + 200,
                   [&](int begin, int end, int worker) {
                     while (begin < end) begin += multiply_strip(first, begin, end - begin, worker);
                   });
    }
  }

 private:
  /// Does up to `most` units from `unit` on, and returns how many.
  int multiply_strip(int first_depth, int unit, int most, int worker) {
    const int block = unit / units_;
    const int batch = block / blocks_;
    const int column = block % blocks_ * columns_;
    const int row = unit % units_ * unit_rows_;
    const int count = std::min({most, kMostStripRows / unit_rows_, units_ - unit % units_});
    const Region part{row, column, std::min(count * unit_rows_, size_.rows - row),
                      std::min(columns_, size_.columns - column)};
    const int depth = std::min(depth_, size_.depth - first_depth);

    // Each thread packs for itself: that needs no barrier, and leaves the panels in its own cache.
    if (packed_block_[worker] != block)
      product_.pack(panels_[worker], batch, {first_depth, column, depth, part.columns});
    packed_block_[worker] = block;

    Matrix left = product_.left(batch).from(row, first_depth);
    if (!is_read_in_place(left)) {
      pack_rows(rows_[worker], depth + kSkew, left, part.rows, depth);
      left = {rows_[worker], traits(left.dtype).compute, depth + kSkew, 1};
    }
    const Pass pass{first_depth == 0, first_depth + depth == size_.depth};
    // The micro-kernel overwrites whole panels.
    Output sums =
        pass.is_first && part.columns % kPanelWidth == 0 ? product_.place_of(batch, part) : Output{nullptr, 0};
    if (sums.data == nullptr) sums = {sums_[worker], columns_ + kSkew};
    kernel_.multiply(sums.data, sums.stride, left.data, left.row_stride, part.rows, panels_[worker],
                     divide_up(part.columns, kPanelWidth), depth);
    product_.emit(batch, part, sums.data, sums.stride, pass);
    return count;
  }

  ProductSize size_;
  const BlockedProduct& product_;
  const MicroKernel& kernel_;
  int step_lanes_;
  int unit_rows_;
  int depth_;
  int columns_;
  int blocks_;
  int units_;
  int strip_rows_;
  WorkerScratch<float> panels_;
  WorkerScratch<float> sums_;
  WorkerScratch<float> rows_;
  std::array<int, kMaxThreads> packed_block_{};
};

}  // namespace

void multiply_blocked(const ProductSize& size, const BlockedProduct& product, const MicroKernel& kernel) {
  Driver(size, product, kernel).run();
}

}  // namespace fourlane::kernels
