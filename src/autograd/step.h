#pragma once

#include <span>

#include "core/graph.h"
#include "core/tensor.h"

namespace fourlane::autograd {

/// What one traversal knows of a node.
struct Visit {
  Ref<Node> node;
  Tensor gradient;  ///< The sum so far. That of a half tensor stays in float32 until it is handed out.
  size_t inputs_seen = 0;
  bool is_wanted = false;  ///< The caller asked for its gradient.
  bool passes_on = false;  ///< It leads to a node that is wanted.

  [[nodiscard]] bool is_needed() const { return is_wanted || passes_on; }
};

/// Copies `tensor` unless it is contiguous and the only user of its storage, as a fresh result is.
void make_exclusive(Tensor& tensor);

/// What a gradient rule sees of its node. The rule gives a gradient to every input that needs one.
class Step {
 public:
  Step(const Node& node, const Tensor& grad, std::span<Visit> visits) : grad(grad), node_(node), visits_(visits) {}

  const Tensor& grad;  ///< Of the output, in its shape.

  [[nodiscard]] int input_count() const { return static_cast<int>(node_.inputs.size()); }
  [[nodiscard]] const Shape& input_shape(int index) const { return node_.inputs[index].value.layout.shape; }

  /// A saved value; undefined for an input that was left out. They throw if it has been written to since.
  [[nodiscard]] Tensor input(int index) const;
  [[nodiscard]] Tensor output() const;

  [[nodiscard]] bool needs(int index) const;

  /// Adds to an input's gradient, if it needs one. It sums over the axes that the input was broadcast along, and casts.
  void give(int index, const Tensor& gradient) const;

  /// The gradient of an input so far, for a rule that adds to a small part of it in place.
  [[nodiscard]] const Tensor& total_of(int index) const;

 private:
  [[nodiscard]] Visit& visit_of(int index) const { return visits_[node_.inputs[index].node->visit]; }

  const Node& node_;
  std::span<Visit> visits_;
};

}  // namespace fourlane::autograd
