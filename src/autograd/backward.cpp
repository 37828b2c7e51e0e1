#include "autograd/backward.h"

#include <utility>
#include <variant>

#include "autograd/rules.h"
#include "autograd/step.h"
#include "ops/elementwise/elementwise.h"
#include "ops/tensors/copy.h"

namespace fourlane::autograd {
namespace {

/// The nodes that a loss depends on. Only `release` changes them.
class Traversal {
 public:
  explicit Traversal(const Tensor& loss) {
    if (loss.size() != 1) fail(ErrorKind::kGrad, "the loss must have one element, not shape {}", loss.shape());
    if (!loss.requires_grad()) fail(ErrorKind::kGrad, "the loss depends on no tensor that has requiresGrad");
    sort_from(loss.node());
    visits_.front().gradient = ops::full(loss.shape(), 1, traits(loss.dtype()).compute);
  }

  std::span<Visit> visits() { return visits_; }

  /// Null if the loss does not depend on `node`.
  Visit* find(const Node& node) {
    // The place may be left from an earlier traversal; checking it saves clearing it.
    return node.visit < visits_.size() && visits_[node.visit].node.get() == &node ? &visits_[node.visit] : nullptr;
  }

  /// Fills in the gradient of each visit that is wanted, and runs no rule that does not lead to one.
  void propagate() {
    for (const size_t place : order_) {
      Visit& visit = visits_[place];
      for (const Edge& edge : visit.node->inputs) visit.passes_on |= edge.node && visits_[edge.node->visit].is_needed();
    }
    for (size_t remaining = order_.size(); remaining > 0; --remaining) {
      Visit& visit = visits_[order_[remaining - 1]];
      if (visit.passes_on) {
        const Step step(*visit.node, visit.gradient, visits_);
        std::visit([&](const auto& op) { pass_back(op, step); }, visit.node->op);
      }
      if (!visit.is_wanted) visit.gradient = {};
    }
  }

  void release() {
    for (const Visit& visit : visits_) visit.node->release();
  }

 private:
  size_t enter(const Ref<Node>& node) {
    if (node->is_freed()) fail(ErrorKind::kGrad, "an earlier backward or grad freed this graph; compute it again");
    node->visit = visits_.size();
    visits_.emplace_back().node = node;
    return node->visit;
  }

  /// A depth-first search, on a stack of its own because graphs are deep.
  void sort_from(const Ref<Node>& root) {
    std::vector<size_t> path;
    path.push_back(enter(root));
    while (!path.empty()) {
      Visit& visit = visits_[path.back()];
      if (visit.inputs_seen == visit.node->inputs.size()) {
        order_.push_back(path.back());
        path.pop_back();
        continue;
      }
      const Ref<Node>& input = visit.node->inputs[visit.inputs_seen++].node;
      if (input && find(*input) == nullptr) path.push_back(enter(input));
    }
  }

  std::vector<Visit> visits_;
  std::vector<size_t> order_;  ///< Places in `visits_`, each after those of its inputs.
};

/// Gives a finished gradient its tensor's dtype, and storage that a user may write to.
void finish(Visit& visit) {
  visit.gradient = ops::to(visit.gradient, visit.node->output.dtype);
  make_exclusive(visit.gradient);
}

}  // namespace

void backward(const Tensor& loss) {
  Traversal traversal(loss);
  for (Visit& visit : traversal.visits()) visit.is_wanted = visit.node->is_leaf();
  traversal.propagate();
  for (Visit& visit : traversal.visits()) {
    if (!visit.is_wanted) continue;
    finish(visit);
    if (visit.node->gradient.defined()) visit.gradient = visit.node->gradient + visit.gradient;
  }
  // Nothing allocates from here on, so either every leaf changes or none does.
  for (const Visit& visit : traversal.visits()) {
    Tensor& total = visit.node->gradient;
    if (total.defined()) {
      total.storage()->note_write();
      ops::copy_into(total, visit.gradient);
    } else {
      total = visit.gradient;
    }
  }
  traversal.release();
}

std::vector<Tensor> gradients(const Tensor& loss, std::span<const TensorRef> inputs) {
  Traversal traversal(loss);
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& input = inputs[index];
    if (!input.requires_grad()) fail(ErrorKind::kGrad, "inputs[{}] does not have requiresGrad", index);
    if (Visit* visit = traversal.find(*input.node())) visit->is_wanted = true;
  }
  traversal.propagate();
  std::vector<Tensor> results;
  for (const Tensor& input : inputs) {
    Visit* visit = traversal.find(*input.node());
    if (visit != nullptr) finish(*visit);
    results.push_back(visit != nullptr ? visit->gradient : ops::zeros(input.shape(), input.dtype()));
  }
  traversal.release();
  return results;
}

}  // namespace fourlane::autograd
