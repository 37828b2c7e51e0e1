#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "autograd/step.h"
#include "autograd/walk.h"
#include "core/graph.h"
#include "core/tensor.h"

namespace fourlane::autograd {

/// One backward pass. It pauses at each node whose rule is the caller's, who may run other passes meanwhile. The graph
/// and the leaves stay as they are until `add_to_leaves` and `free_graph`, so it can be dropped at any point.
class Traversal final : public Counted {
 public:
  /// Without a `seed`, `output` must have one element. With `creates_graph` the rules are recorded.
  Traversal(const Tensor& output, const Tensor& seed, bool creates_graph, int64_t horizon = 0);

  // One of these comes first.
  void want_leaves();
  void want(std::span<const TensorRef> inputs);

  /// Runs the rules that lead to what is wanted. Returns the key of a Closure to pause at its node, and 0 at the end.
  double advance();

  /// Changes every leaf, or none.
  void add_to_leaves();
  /// Zeros for an input that the output does not depend on.
  std::vector<Tensor> results(std::span<const TensorRef> inputs);
  void free_graph();

  // While it is paused.

  [[nodiscard]] Step paused_step();
  /// The first `count` inputs; for a custom node, then its output and the gradient of that.
  std::vector<Tensor> paused_values(int count);
  void give(int index, const Tensor& gradient);
  /// The pass through what a checkpoint's function has just computed again, down to the checkpoint's inputs.
  Ref<Traversal> begin_replay(const Tensor& output);
  void end_replay(Traversal& replay);

 private:
  Visit& current() { return walk_.visits[walk_.order[remaining_]]; }
  void plan();

  Walk walk_;
  size_t remaining_ = 0;  ///< The nodes of `order` before this place are still to do.
  bool creates_graph_;
  int64_t nodes_at_pause_ = 0;
};

}  // namespace fourlane::autograd
