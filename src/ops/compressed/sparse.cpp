// Making and reading sparse tensors.
#include "ops/compressed/sparse.h"

#include <cmath>
#include <cstring>

#include "ops/elementwise/elementwise.h"
#include "ops/indexing/ordering.h"
#include "ops/indexing/selection.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::sparse::RowIndex;

// So that every offset is exact as a JavaScript number.
constexpr double kMaxDenseElements = 0x1p53;
// An index takes 4 bytes a row. Beyond this many rows an entry, products build it anew instead.
constexpr int64_t kMostRowsPerEntry = 16;

void require_matrix(const Shape& shape) {
  if (shape.size() != 2) fail(ErrorKind::kShape, "the dense shape must have 2 axes, not {}", shape);
}

Shape grid_of(const Shape& shape, const Dims& block) {
  double elements = 1;
  for (const int size : shape) {
    if (size < 0) fail(ErrorKind::kShape, "the dense shape {} has a negative size", shape);
    elements *= std::max(size, 1);
  }
  if (elements > kMaxDenseElements) fail(ErrorKind::kShape, "the dense shape {} has over 2^53 elements", shape);
  if (block.empty()) return shape;
  require_matrix(shape);
  if (block[0] < 1 || block[1] < 1 || shape[0] % block[0] != 0 || shape[1] % block[1] != 0) {
    fail(ErrorKind::kShape, "the block shape {} does not divide the dense shape {}", block, shape);
  }
  return {shape[0] / block[0], shape[1] / block[1]};
}

Dims coordinates_of(int64_t offset, const Shape& grid) {
  Dims coordinates = grid;
  for (int axis = grid.size() - 1; axis >= 0; --axis) {
    coordinates[axis] = static_cast<int>(offset % grid[axis]);
    offset /= grid[axis];
  }
  return coordinates;
}

int64_t checked_index(int64_t index, int64_t size, int entry) {
  if (index < 0 || index >= size) {
    fail(ErrorKind::kArgument, "entry {} has the index {}, which is out of range for size {}", entry, index, size);
  }
  return index;
}

void require_distinct(const Tensor& offsets, const Shape& grid) {
  const auto [first, second] = kernels::sparse::find_repeat(offsets.data<int64_t>(), offsets.size());
  if (first < 0) return;
  fail(ErrorKind::kArgument, "entry {} is a duplicate of entry {}: both are at {}", second, first,
       coordinates_of(offsets.data<int64_t>()[first], grid));
}

/// A dense matrix as a view [block rows, block columns, height, width].
Tensor as_blocks(const Tensor& dense, const Shape& grid, const Dims& block) {
  return transpose(reshape(dense, {grid[0], block[0], grid[1], block[1]}), 1, 2);
}

/// Whether each block is among those that pruning keeps.
Tensor largest_blocks(const Tensor& blocks, double sparsity) {
  require_between(sparsity, "sparsity", 0, 1);
  const Tensor exact = to(blocks, DType::kFloat64);
  const Tensor order = argsort(reshape(sum(exact * exact, {2, 3}), {blocks.dim(0) * blocks.dim(1)}), 0, false);
  Tensor kept = full(order.shape(), 1, DType::kBool);
  const auto dropped = static_cast<int>(std::rint(sparsity * order.size()));
  for (int rank = 0; rank < dropped; ++rank) kept.data<bool>()[order.data<int64_t>()[rank]] = false;
  return kept;
}

}  // namespace

SparseTensor::SparseTensor(const Tensor& values, const Shape& shape)
    : shape_(shape), grid_(grid_of(shape, values.shape().slice(1, values.rank()))), values_(contiguous(values)) {
  if (values.rank() == 1) return;
  height_ = values.dim(1);
  width_ = values.dim(2);
  checked_size(int64_t{height_} * width_);
}

void SparseTensor::set_offsets(const Tensor& offsets) {
  if (grid_.size() == 2 && grid_[0] <= kMostRowsPerEntry * count()) {
    index_ = RowIndex::of(offsets.data<int64_t>(), count(), grid_[0], grid_[1]);
  } else {
    offsets_ = offsets;
  }
}

const RowIndex& SparseTensor::index(RowIndex& spare) const {
  if (!offsets_.defined()) return index_;
  return spare = RowIndex::of(offsets_.data<int64_t>(), count(), grid_[0], grid_[1]);
}

Ref<SparseTensor> SparseTensor::from_coordinates(const Tensor& indices, const Tensor& values, const Shape& shape) {
  Ref<SparseTensor> sparse(new SparseTensor(values, shape));
  const Shape& grid = sparse->grid_;
  const int count = sparse->count();
  const bool is_flat = indices.rank() == 1;
  int64_t cells = 1;
  for (const int size : grid) cells *= size;
  const Tensor given = as_indices(indices, "indices");
  const Tensor offsets = Tensor::empty({count}, DType::kInt64);
  const int64_t* index = given.data<int64_t>();
  auto* const target = offsets.data<int64_t>();
  for (int entry = 0; entry < count; ++entry) {
    int64_t offset = 0;
    if (is_flat) {
      offset = checked_index(*index++, cells, entry);
    } else {
      for (const int size : grid) offset = offset * size + checked_index(*index++, size, entry);
    }
    target[entry] = offset;
  }
  require_distinct(offsets, grid);
  sparse->set_offsets(offsets);
  return sparse;
}

Ref<SparseTensor> SparseTensor::from_rows(const Tensor& outer, const Tensor& inner, const Tensor& values,
                                          const Shape& shape) {
  require_matrix(grid_of(shape, {}));
  const int rows = shape[0];
  const int count = values.size();
  if (outer.size() - 1 != rows) {
    fail(ErrorKind::kShape, "outerIndices has {} entries, but {} rows need {}", outer.size(), rows, int64_t{rows} + 1);
  }
  const Tensor given = as_indices(outer, "outerIndices");
  const int64_t* const starts = given.data<int64_t>();
  if (starts[0] != 0 || starts[rows] != count) {
    fail(ErrorKind::kArgument, "outerIndices must run from 0 to {}, not from {} to {}", count, starts[0], starts[rows]);
  }
  for (int row = 0; row < rows; ++row) {
    if (starts[row + 1] < starts[row]) {
      fail(ErrorKind::kArgument, "outerIndices falls from {} to {} at entry {}", starts[row], starts[row + 1], row + 1);
    }
  }
  const Tensor offsets = clone(as_indices(inner, "innerIndices"));
  auto* const target = offsets.data<int64_t>();
  for (int row = 0, entry = 0; entry < count; ++entry) {
    while (entry >= starts[row + 1]) ++row;
    target[entry] = int64_t{row} * shape[1] + checked_index(target[entry], shape[1], entry);
  }
  return from_coordinates(offsets, values, shape);
}

Ref<SparseTensor> SparseTensor::from_dense(const Tensor& dense, const Dims& block, std::optional<double> sparsity) {
  const Shape grid = grid_of(dense.shape(), block);
  Tensor entries = widened(dense.detached());
  Tensor kept = entries;
  if (!block.empty()) {
    entries = as_blocks(entries, grid, block);
    kept = sparsity ? largest_blocks(entries, *sparsity) : any(entries, {2, 3});
  }
  const Tensor positions = true_positions(kept);
  const Tensor values = take(reshape(entries, Shape{element_count(grid)}.then(block)), {positions});
  return from_coordinates(to(positions, DType::kInt64), values, dense.shape());
}

double SparseTensor::nbytes() const {
  const int64_t value_bytes = byte_count(values_.dtype(), values_.size());
  return static_cast<double>(value_bytes + index_.bytes() + byte_count(DType::kInt64, offsets_.size()));
}

Tensor SparseTensor::offsets() const {
  if (offsets_.defined()) return offsets_;
  Tensor offsets = Tensor::empty({count()}, DType::kInt64);
  index_.write_offsets(offsets.data<int64_t>());
  return offsets;
}

Tensor SparseTensor::coordinates() const { return unravelled(offsets(), grid_); }

Tensor SparseTensor::row_starts() const {
  RowIndex spare;
  Tensor starts = Tensor::empty({checked_size(int64_t{grid_[0]} + 1)}, DType::kInt32);
  std::memcpy(starts.data(), index(spare).starts(), sizeof(int) * starts.size());
  return starts;
}

Tensor SparseTensor::to_dense() const {
  Tensor dense = zeros(shape_, values_.dtype());
  const size_t run = static_cast<size_t>(width_) * element_size(dense.dtype());
  kernels::sparse::spread_blocks(dense.data(), values_.data(), offsets().data<int64_t>(), count(), height_, run,
                                 values_.rank() > 1 ? grid_[1] : 1);

  return dense;
}

}  // namespace fourlane::ops
