#include "ops/compressed/quantized.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "kernels/quantized/product.h"
#include "kernels/quantized/rows.h"
#include "ops/indexing/selection.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

namespace quantized = kernels::quantized;

// A gradient multiplies by this many dequantized rows at a time: a full depth for the dense kernel, in little memory.
constexpr int kGradientRows = 256;

void require_matrix(const QuantizedTensor& weight) {
  if (weight.shape().size() != 2) fail(ErrorKind::kShape, "weight must have 2 axes, not {}", weight.shape());
}

int row_count(const Shape& shape) { return element_count(shape.slice(0, shape.size() - 1)); }

}  // namespace

QuantizedTensor::QuantizedTensor(const Shape& shape, QuantizedFormat format) : shape_(shape) {
  if (shape.empty()) fail(ErrorKind::kShape, "a quantized tensor needs an axis, but the shape is []");
  element_count(shape);
  const quantized::Format& traits = quantized::format_of(format);
  strips_ = {&traits, nullptr, row_count(shape), shape.back(), divide_up(shape.back(), traits.block_size)};
  const int64_t strip_bytes = row_bytes(format, shape.back()) * quantized::kStripRows;
  const int strips = divide_up(strips_.rows, quantized::kStripRows);
  memory_ = Allocation(strip_bytes * strips);
  strips_.data = static_cast<uint8_t*>(memory_.data());
  if (strips > 0) std::memset(strips_.strip(strips - 1), 0, static_cast<size_t>(strip_bytes));
  if (strip_bytes == 0) filled_rows_ = strips_.rows;
}

int64_t QuantizedTensor::row_bytes(QuantizedFormat format, int columns) {
  if (columns < 0) fail(ErrorKind::kShape, "a row cannot have {} columns", columns);
  const quantized::Format& traits = quantized::format_of(format);
  return int64_t{divide_up(columns, traits.block_size)} * traits.block_bytes;
}

void QuantizedTensor::require_room(int64_t rows) const {
  if (filled_rows_ + rows > strips_.rows) {
    fail(ErrorKind::kShape, "the data has {} rows, too many for the shape {}", filled_rows_ + rows, shape_);
  }
}

void QuantizedTensor::require_complete() const {
  if (filled_rows_ < strips_.rows) {
    fail(ErrorKind::kShape, "the data has {} rows, too few for the shape {}", filled_rows_, shape_);
  }
}

void QuantizedTensor::append_rows(const Tensor& dense) {
  const char* const name = strips_.format->name;
  if (strips_.format->encode == nullptr) {
    fail(ErrorKind::kArgument, "the format {} can only be read; quantize to q8_0, q4_0 or ternary", name);
  }
  if (!is_packed(dense.dtype())) require_float(dense, "the tensor");
  if (dense.rank() == 0 || dense.dim(-1) != strips_.columns) {
    fail(ErrorKind::kShape, "the rows of {} do not fit the shape {}", dense.shape(), shape_);
  }
  if (dense.size() == 0) return;
  const int rows = row_count(dense.shape());
  require_room(rows);
  const Tensor floats = contiguous_as(dense.detached(), DType::kFloat32);
  for (int row = 0; row < rows; ++row) {
    const int column = quantized::encode_row(strips_, filled_rows_ + row, floats.data<float>() + row * strips_.columns);
    if (column < 0) continue;
    fail(ErrorKind::kArgument, "the block at row {}, column {} has NaN, an infinity or a value too large for {}",
         filled_rows_ + row, column, name);
  }
  filled_rows_ += rows;
}

void QuantizedTensor::append_bytes(const Tensor& bytes) {
  const size_t size = bytes.size();
  const size_t stride = strips_.row_bytes();
  if (size == 0) return;
  if (stride == 0 || size % stride != 0) {
    fail(ErrorKind::kShape, "{} bytes are not whole rows of {} bytes, for the shape {}", size, stride, shape_);
  }
  const auto rows = static_cast<int>(size / stride);
  require_room(rows);
  for (int row = 0; row < rows; ++row) {
    if (quantized::write_row(strips_, filled_rows_ + row, bytes.data<uint8_t>() + row * stride)) continue;
    fail(ErrorKind::kArgument, "row {} has a block whose scale is not finite", filled_rows_ + row);
  }
  filled_rows_ += rows;
}

Tensor QuantizedTensor::dense_rows(int first, int count) const {
  Tensor dense = Tensor::empty({count, strips_.columns}, DType::kFloat32);
  if (dense.size() > 0) quantized::decode_rows(dense.data<float>(), strips_, nullptr, first, count);
  return dense;
}

Tensor QuantizedTensor::to_dense() const { return reshape(dense_rows(0, strips_.rows), shape_); }

Tensor QuantizedTensor::to_bytes() const {
  const size_t stride = strips_.row_bytes();
  Tensor bytes = Tensor::empty({strips_.rows, checked_size(static_cast<int64_t>(stride))}, DType::kUint8);
  for (int row = 0; row < strips_.rows && stride > 0; ++row) {
    quantized::read_row(bytes.data<uint8_t>() + row * stride, strips_, row);
  }
  return bytes;
}

Tensor QuantizedTensor::input_gradient(const Tensor& gradient) const {
  Tensor total;
  int first = 0;
  do {
    const int count = std::min(kGradientRows, strips_.rows - first);
    total = linear(narrow(gradient, 1, first, count), transpose(dense_rows(first, count), 0, 1), {}, {}, total);
    first += count;
  } while (first < strips_.rows);
  return total;
}

Tensor quantized_linear(const Tensor& input, const Ref<QuantizedTensor>& weight, const Tensor& bias,
                        Activation activation, const Tensor& residual) {
  require_matrix(*weight);
  const auto product = [&](const Tensor& rows, const kernels::Output& output) {
    quantized::multiply(output, rows.data<float>(), rows.dim(0), weight->strips());
  };
  return opaque_linear(input, Ref<OpaqueWeight>(weight.get()), weight->shape(), product, bias, activation, residual);
}

Tensor quantized_embedding(const Tensor& indices, const QuantizedTensor& weight) {
  require_matrix(weight);
  const quantized::Strips& strips = weight.strips();
  const Tensor rows = checked_positions(indices, strips.rows, "indices");
  Tensor output = Tensor::empty(indices.shape().then({strips.columns}), DType::kFloat32);
  quantized::decode_rows(output.data<float>(), strips, rows.data<int32_t>(), 0, rows.size());
  return output;
}

}  // namespace fourlane::ops
