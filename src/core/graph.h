#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <vector>

#include "core/saved.h"
#include "core/tensor.h"

namespace fourlane {

/// An input or the output of a node. It holds no Tensor, so saving makes no cycle.
struct SavedValue {
  Ref<Storage> storage;  ///< Null unless the rule reads the value.
  Layout layout;
  DType dtype = DType::kFloat32;
  uint32_t write_count = 0;
};

/// How many nodes have been made so far.
int64_t node_count();

struct Edge {
  Ref<Node> node;  ///< Null if the input needs no gradient.
  SavedValue value;
};

/// One recorded op. It is plain data: the rules live in autograd/.
struct Node final : Counted {
  Node();
  /// Frees a chain of any length, without recursing or allocating.
  ~Node() override;

  /// Lets go of all that the node saved or points to, for good. A leaf stays as it is.
  void release();
  void drop_gradient();

  [[nodiscard]] bool is_leaf() const { return std::holds_alternative<saved::Leaf>(op); }
  [[nodiscard]] bool is_freed() const { return std::holds_alternative<saved::Freed>(op); }

  SavedOp op;

  std::vector<Edge> inputs;
  SavedValue output;
  Tensor gradient;  ///< What `backward` has added up for a leaf. Contiguous.

  int64_t serial;         ///< The node_count() before it.
  int tensor_count = 0;   ///< How many tensors point to it.
  size_t visit = 0;       ///< Its place in the innermost walk that has reached it.
  Ref<Node> next_orphan;  ///< The destructor's work list.
};

using TensorRef = std::reference_wrapper<const Tensor>;

bool grad_enabled();
void set_grad_enabled(bool enabled);

/// Turns recording on or off for its lifetime.
class GradMode {
 public:
  explicit GradMode(bool enabled) : was_enabled_(grad_enabled()) { set_grad_enabled(enabled); }
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { set_grad_enabled(was_enabled_); }

 private:
  bool was_enabled_;
};

struct NoGrad : GradMode {
  NoGrad() : GradMode(false) {}
};

/// Whether an op on `inputs` would be recorded.
bool is_recording(std::span<const TensorRef> inputs);
bool is_recording(std::initializer_list<TensorRef> inputs);

/// Returns `output`, with a new node if it is a float and is_recording(inputs). Inputs may be undefined.
Tensor record(SavedOp&& op, Tensor output, std::span<const TensorRef> inputs);
Tensor record(SavedOp&& op, Tensor output, std::initializer_list<TensorRef> inputs);

}  // namespace fourlane
