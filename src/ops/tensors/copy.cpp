#include "ops/tensors/copy.h"

#include <cstring>

#include "core/graph.h"
#include "kernels/convert.h"
#include "kernels/copy.h"

namespace fourlane::ops {
namespace {

Tensor copy_as(const Tensor& input, DType dtype) {
  Tensor output = Tensor::empty(input.shape(), dtype);
  if (is_packed(dtype)) {
    std::memcpy(output.storage()->data(), input.storage()->data(), byte_count(dtype, input.size()));
  } else {
    copy_into(output, input);
  }
  return record(saved::Identity{}, std::move(output), {input});
}

Tensor packed_as(const Tensor& input, DType dtype) {
  const Tensor values = contiguous(widened(input.detached()));
  if (const int held = kernels::count_held(dtype, values.data(), values.dtype(), values.size()); held < values.size()) {
    const double value = kernels::read_double(advance(values.data(), values.dtype(), held), values.dtype());
    fail(ErrorKind::kArgument, "element {} is {}, which {} cannot hold", held, value, dtype);
  }

  Tensor output = Tensor::empty(input.shape(), dtype);
  kernels::pack(output.data<uint8_t>(), dtype, to(values, DType::kInt8).data<int8_t>(), values.size());
  return output;
}

}  // namespace

Tensor to(const Tensor& input, DType dtype) {
  if (input.dtype() == dtype) return input;
  return is_packed(dtype) ? packed_as(input, dtype) : copy_as(input, dtype);
}

Tensor clone(const Tensor& input) { return copy_as(input, input.dtype()); }

Tensor contiguous(const Tensor& input) { return input.is_contiguous() ? input : clone(input); }

Tensor contiguous_as(const Tensor& input, DType dtype) {
  if (!input.defined()) return {};
  return input.dtype() == dtype ? contiguous(input) : to(input, dtype);
}

Tensor widened(const Tensor& input) {
  if (!is_packed(input.dtype())) return input;
  Tensor output = Tensor::empty(input.shape(), DType::kInt8);
  kernels::unpack(output.data<int8_t>(), input.data<uint8_t>(), input.dtype(), input.size());
  return output;
}

Tensor full(const Shape& shape, double value, DType dtype) {
  Tensor output = Tensor::empty(shape, plain_dtype(dtype));
  copy_into(output, to(Tensor::number(value), dtype));
  return to(output, dtype);
}

Tensor zeros(const Shape& shape, DType dtype) {
  if (dtype == DType::kTernary) return full(shape, 0, dtype);
  Tensor output = Tensor::empty(shape, dtype);
  std::memset(output.data(), 0, byte_count(dtype, output.size()));
  return output;
}

double item(const Tensor& input) {
  const Tensor plain = widened(input);
  return kernels::read_double(plain.data(), plain.dtype());
}

void copy_into(const Tensor& target, const Tensor& source) {
  const Tensor plain = widened(source);
  kernels::copy(target.strided(),
                {plain.storage()->data(), plain.dtype(), plain.layout().broadcast_to(target.shape())});
}

void require_float(const Tensor& input, const char* name) {
  if (!is_float(input.dtype())) fail(ErrorKind::kDType, "{} must be a float tensor, not {}", name, input.dtype());
}

void require_shape(const Tensor& input, const Shape& shape, const char* name) {
  if (input.defined() && input.shape() != shape) {
    fail(ErrorKind::kShape, "{} has shape {}, but {} is needed", name, input.shape(), shape);
  }
}

}  // namespace fourlane::ops
