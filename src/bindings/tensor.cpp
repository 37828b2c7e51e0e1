// A tensor's life, its description, and reading and writing its elements.
#include <algorithm>
#include <array>

#include "bindings/bind.h"
#include "kernels/convert.h"
#include "ops/indexing/subscript.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/ranges.h"
#include "ops/tensors/writes.h"
#include "runtime/allocator.h"

namespace fourlane::bindings {

/// Four entries per spec: its kind, start, stop and step. NaN leaves a bound out; a tensor's handle is the start.
template <>
struct Wire<std::span<const ops::IndexSpec>> {
  using Type = int;
  static std::vector<ops::IndexSpec> read(int position) {
    constexpr size_t kEntries = 4;
    const std::span<const double> list = list_at(position);
    std::vector<ops::IndexSpec> specs(list.size() / kEntries);
    const double* entry = list.data();
    for (ops::IndexSpec& spec : specs) {
      spec.kind = static_cast<ops::IndexKind>(static_cast<int>(entry[0]));
      spec.start = Wire<std::optional<int>>::read(entry[1]);
      spec.stop = Wire<std::optional<int>>::read(entry[2]);
      spec.step = static_cast<int>(entry[3]);
      if (spec.kind == ops::IndexKind::kTensor) spec.tensor = tensor_at(*std::exchange(spec.start, {}));
      entry += kEntries;
    }
    return specs;
  }
};

namespace {

/// js/tensor/tensor.ts reads it as 32-bit words.
struct Description {
  int dtype;
  int size;
  int is_contiguous;
  const void* data;
  int rank;
  std::array<int, kMaxRank> shape;
  std::array<int, kMaxRank> strides;
};

const Description* describe(const Tensor& tensor) {
  static Description description;
  description = {
      static_cast<int>(tensor.dtype()), tensor.size(), tensor.is_contiguous(), tensor.data(), tensor.rank(), {}, {}};
  std::ranges::copy(tensor.shape(), description.shape.begin());
  std::ranges::copy(tensor.layout().strides, description.strides.begin());
  return &description;
}

/// The element that lies `offset` places after the first. It allocates nothing.
double element_at(const Tensor& tensor, int offset) {
  const DType dtype = tensor.dtype();
  if (!is_packed(dtype)) return kernels::read_double(advance(tensor.data(), dtype, offset), dtype);
  const int per_byte = 8 / traits(dtype).bits;
  std::array<int8_t, 4> values{};
  kernels::unpack(values.data(), tensor.data<uint8_t>() + offset / per_byte, dtype, per_byte);
  return values[offset % per_byte];
}

/// `tensor` cast to `dtype`, then stored contiguously as `exchange`, outside any graph.
Tensor exported(const Tensor& tensor, DType dtype, DType exchange) {
  return ops::contiguous(ops::to(ops::to(tensor.detached(), dtype), exchange));
}

}  // namespace

EMSCRIPTEN_BINDINGS(tensor) {
  bind("release", release_handle);
  bind("liveHandles", live_handle_count);
  bind("bytesInUse", +[] { return static_cast<double>(memory_use().bytes); });
  bind("peakBytes", +[] { return static_cast<double>(memory_use().peak_bytes); });

  bind("number", Tensor::number);
  bind("bigint", Tensor::bigint);
  bind("boolean", Tensor::boolean);
  bind("empty", Tensor::empty);
  bind("elementCount", element_count);
  bind("full", ops::full);
  bind("arange", ops::arange);
  bind("linspace", ops::linspace);
  bind("eye", ops::eye);

  bind("describe", describe);
  bind("requiresGrad", +[](const Tensor& tensor) { return tensor.requires_grad(); });
  bind("addressOf", +[](const Tensor& tensor) { return tensor.data(); });
  bind("elementAt", element_at);
  bind("exported", exported);

  bind("to", ops::to);
  bind("clone", ops::clone);
  bind("contiguous", ops::contiguous);
  bind("detach", +[](const Tensor& tensor) { return tensor.detached(); });
  share_enum<ops::IndexKind>();
  bind("index", ops::index);
  bind("set", ops::set);
  bind("assign", ops::assign);
  bind("assignAll", ops::assign_all);
  bind("beginWrite", ops::begin_write);
}

}  // namespace fourlane::bindings
