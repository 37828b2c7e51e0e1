#pragma once

#include <cstdint>
#include <optional>

#include "base/dtype.h"
#include "base/error.h"
#include "base/layout.h"
#include "base/ref.h"
#include "core/storage.h"
#include "kernels/strided.h"

namespace fourlane {

struct Node;

/// A tensor's reference to its node. With the last one a leaf drops its gradient, which nobody can ask for any more,
/// and whose own graph may lead back to the leaf.
class NodeHold {
 public:
  NodeHold() = default;
  explicit NodeHold(Ref<Node> node);
  NodeHold(const NodeHold& other) : NodeHold(other.node_) {}
  NodeHold(NodeHold&& other) noexcept = default;
  NodeHold& operator=(NodeHold other) noexcept;
  ~NodeHold();

  [[nodiscard]] const Ref<Node>& get() const { return node_; }

 private:
  Ref<Node> node_;
};

/// A typed view of shared storage, and the graph node that made it. Copying a Tensor copies no elements.
class Tensor {
 public:
  /// No tensor at all: an optional argument that was left out.
  Tensor();
  Tensor(Ref<Storage> storage, const Layout& layout, DType dtype);
  // Out of line, because ops copy and destroy tensors in hundreds of places.
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  /// Contiguous and uninitialized. Checks the shape.
  static Tensor empty(const Shape& shape, DType dtype);

  /// A JavaScript value as an operand: a rank-0 tensor that promotes as a Python scalar does in PyTorch.
  /// A whole number counts as an integer.
  static Tensor number(double value);
  static Tensor bigint(int64_t value);
  static Tensor boolean(bool value);

  [[nodiscard]] bool defined() const { return static_cast<bool>(storage_); }
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Shape& shape() const { return layout_.shape; }
  [[nodiscard]] int rank() const { return layout_.rank(); }
  /// The element count.
  [[nodiscard]] int size() const { return size_; }
  /// The size and stride of an axis that exists; a negative one counts from the end.
  [[nodiscard]] int dim(int axis) const { return layout_.shape[axis < 0 ? axis + rank() : axis]; }
  [[nodiscard]] int stride(int axis) const { return layout_.strides[axis < 0 ? axis + rank() : axis]; }
  [[nodiscard]] bool is_contiguous() const { return layout_.is_contiguous(); }

  /// What kind of JavaScript value this stands for, if it does.
  [[nodiscard]] std::optional<Category> number_category() const { return number_category_; }
  [[nodiscard]] bool is_number() const { return number_category_.has_value(); }

  [[nodiscard]] const Ref<Storage>& storage() const { return storage_; }
  /// The address of the element at index 0 of every axis.
  template <typename T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(advance(storage_->data(), dtype_, layout_.offset));
  }
  /// Null for a tensor that was left out.
  template <typename T>
  [[nodiscard]] T* data_or_null() const {
    return defined() ? data<T>() : nullptr;
  }
  [[nodiscard]] kernels::Strided strided() const { return {storage_->data(), dtype_, layout_}; }

  /// The same storage through another layout, outside any graph. The caller keeps it in bounds.
  [[nodiscard]] Tensor view(const Layout& layout) const { return {storage_, layout, dtype_}; }
  [[nodiscard]] Tensor detached() const { return view(layout_); }

  [[nodiscard]] bool requires_grad() const { return static_cast<bool>(node()); }
  [[nodiscard]] const Ref<Node>& node() const { return node_.get(); }
  void set_node(Ref<Node> node);

 private:
  template <typename T>
  static Tensor wrap(T value, DType dtype, Category category);

  Ref<Storage> storage_;
  NodeHold node_;
  Layout layout_;
  int size_ = 0;
  DType dtype_ = DType::kFloat32;
  std::optional<Category> number_category_;
};

}  // namespace fourlane
