#include "core/tensor.h"

#include <cmath>
#include <utility>

#include "core/graph.h"

namespace fourlane {

NodeHold::NodeHold(Ref<Node> node) : node_(std::move(node)) {
  if (node_) ++node_->tensor_count;
}

NodeHold& NodeHold::operator=(NodeHold other) noexcept {
  std::swap(node_, other.node_);
  return *this;
}

NodeHold::~NodeHold() {
  if (node_ && --node_->tensor_count == 0 && node_->gradient.defined()) node_->drop_gradient();
}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(Ref<Storage> storage, const Layout& layout, DType dtype)
    : storage_(std::move(storage)), layout_(layout), size_(element_count(layout.shape)), dtype_(dtype) {}

Tensor Tensor::empty(const Shape& shape, DType dtype) {
  const int64_t bytes = byte_count(dtype, element_count(shape));
  return {Ref<Storage>(new Storage(bytes)), Layout::contiguous(shape), dtype};
}

template <typename T>
Tensor Tensor::wrap(T value, DType dtype, Category category) {
  Tensor tensor = empty({}, dtype);
  *tensor.data<T>() = value;
  tensor.number_category_ = category;
  return tensor;
}

Tensor Tensor::number(double value) {
  const bool is_whole = std::isfinite(value) && value == std::trunc(value);
  return wrap(value, DType::kFloat64, is_whole ? Category::kInteger : Category::kFloat);
}

Tensor Tensor::bigint(int64_t value) { return wrap(value, DType::kInt64, Category::kInteger); }

Tensor Tensor::boolean(bool value) { return wrap(value, DType::kBool, Category::kBool); }

void Tensor::set_node(Ref<Node> node) { node_ = NodeHold(std::move(node)); }

}  // namespace fourlane
