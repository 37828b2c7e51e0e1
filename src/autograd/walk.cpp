#include "autograd/walk.h"

#include <utility>

namespace fourlane::autograd {

void require_unfreed(const Node& node) {
  if (!node.is_freed()) return;
  fail(ErrorKind::kGrad, "an earlier backward or grad freed this graph; compute it again, or pass retainGraph to that");
}

/// A depth-first search, on a stack of its own because graphs are deep.
void Walk::begin(const Ref<Node>& root, int64_t horizon) {
  horizon_ = horizon;
  std::vector<size_t> path;
  path.push_back(enter(root));
  while (!path.empty()) {
    Visit& visit = visits[path.back()];
    if (stops_at(*visit.node) || visit.inputs_seen == visit.node->inputs.size()) {
      order.push_back(path.back());
      path.pop_back();
      continue;
    }
    const Ref<Node>& input = visit.node->inputs[visit.inputs_seen++].node;
    if (input && find(*input) == nullptr) path.push_back(enter(input));
  }
}

void Walk::end() {
  for (const Visit& visit : visits) visit.node->visit = visit.outer_place;
  visits.clear();
}

Visit* Walk::find(const Node& node) {
  return node.visit < visits.size() && visits[node.visit].node.get() == &node ? &visits[node.visit] : nullptr;
}

size_t Walk::enter(const Ref<Node>& node) {
  if (!stops_at(*node)) require_unfreed(*node);
  Visit& visit = visits.emplace_back();
  visit.node = node;
  visit.outer_place = std::exchange(node->visit, visits.size() - 1);
  return node->visit;
}

}  // namespace fourlane::autograd
