#pragma once

#include <span>

#include "core/graph.h"
#include "core/tensor.h"

namespace fourlane::autograd {

/// What one traversal knows of a node.
struct Visit {
  Ref<Node> node;
  Tensor
      gradient;  ///< The sum so far, undefined for zero. That of a half tensor stays in float32 until it is handed out.
  size_t inputs_seen = 0;
  size_t outer_place = 0;  ///< The node's `visit` before this one.
  bool is_wanted = false;  ///< The caller asked for its gradient.
  bool passes_on = false;  ///< It leads to a node that is wanted.

  [[nodiscard]] bool is_needed() const { return is_wanted || passes_on; }
};

/// Copies `tensor` unless it is contiguous and the only user of its storage, as a fresh result is.
void make_exclusive(Tensor& tensor);

/// The view that a saved::Region describes, outside any graph.
Tensor region_of(const Tensor& whole, Layout layout);

/// For a rule that has no recorded form: throws if its result is to be differentiated. `what` names the op.
void refuse_create_graph(const char* what);

/// What a gradient rule sees of its node. The rule gives a gradient to every input that needs one.
class Step {
 public:
  Step(Node& node, const Tensor& grad, std::span<Visit> visits) : grad(grad), node_(node), visits_(visits) {}

  const Tensor& grad;  ///< Of the output, in its shape.

  [[nodiscard]] const Layout& input_layout(int index) const { return node_.inputs[index].value.layout; }
  [[nodiscard]] int input_count() const { return static_cast<int>(node_.inputs.size()); }
  [[nodiscard]] const Shape& input_shape(int index) const { return node_.inputs[index].value.layout.shape; }

  /// A saved value; undefined for an input that was left out. They throw if it has been written to since.
  /// It has its node while grad_enabled().
  [[nodiscard]] Tensor input(int index) const;
  [[nodiscard]] Tensor output() const;

  [[nodiscard]] bool needs(int index) const;

  /// `give` for some rows of an input's matrices, from `first` on. It writes in place, and records nothing.
  void give_rows(int index, int first, const Tensor& gradient) const;

  /// Adds to an input's gradient, if it needs one. It sums over the axes that the input was broadcast along, and casts.
  void give(int index, const Tensor& gradient) const;

  /// The whole rule of a view of part of a tensor. It takes time for that part alone, also in a view of a view.
  void give_through_view() const;

  /// The gradient of an input so far, for a rule that adds to it in place. It throws while grad_enabled().
  [[nodiscard]] const Tensor& total_of(int index) const;
  /// The same, for a rule that records its write and stores the result here.
  [[nodiscard]] Tensor& recorded_total_of(int index) const;

 private:
  [[nodiscard]] Visit& visit_of(int index) const { return visits_[node_.inputs[index].node->visit]; }
  [[nodiscard]] Visit& first_input_of(const Node& node) const { return visits_[node.inputs[0].node->visit]; }

  Node& node_;
  std::span<Visit> visits_;
};

}  // namespace fourlane::autograd
