#pragma once

#include <cstdint>
#include <vector>

#include "autograd/step.h"
#include "core/graph.h"

namespace fourlane::autograd {

/// The nodes that a root depends on. One walk may begin while another lasts, if it also ends first.
class Walk {
 public:
  Walk() = default;
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() { end(); }

  /// Nodes whose serial is below `horizon` are visited, but not their inputs.
  void begin(const Ref<Node>& root, int64_t horizon);
  /// Gives the nodes back to the walk outside.
  void end();

  /// Null if the root does not depend on `node`.
  Visit* find(const Node& node);
  [[nodiscard]] bool stops_at(const Node& node) const { return node.serial < horizon_; }

  std::vector<Visit> visits;  ///< The root's is the first.
  std::vector<size_t> order;  ///< Places in `visits`, each after those of its inputs.

 private:
  size_t enter(const Ref<Node>& node);

  int64_t horizon_ = 0;
};

void require_unfreed(const Node& node);

}  // namespace fourlane::autograd
