#include "autograd/traversal.h"

#include <utility>
#include <variant>

#include "autograd/closure.h"
#include "autograd/rules.h"
#include "ops/elementwise/elementwise.h"
#include "ops/tensors/copy.h"

namespace fourlane::autograd {
namespace {

const Closure* closure_of(const Node& node) {
  if (const auto* custom = std::get_if<saved::Custom>(&node.op)) return custom->rule.get();
  if (const auto* checkpoint = std::get_if<saved::Checkpoint>(&node.op)) return checkpoint->function.get();
  return nullptr;
}

/// Gives a gradient its tensor's dtype, storage that a user may write to, and a node if it is to be differentiated.
void finish(Tensor& gradient, DType dtype) {
  gradient = ops::to(gradient, dtype);
  make_exclusive(gradient);
  if (!grad_enabled() || gradient.requires_grad()) return;
  const Ref<Node> node(new Node);
  node->op = saved::Constant{};
  node->output = {{}, gradient.layout(), dtype};
  gradient.set_node(node);
}

[[noreturn]] void fail_to_repeat() {
  fail(ErrorKind::kGrad, "checkpoint's fn did not repeat itself: it used other tensors, or gave another result");
}

}  // namespace

Traversal::Traversal(const Tensor& output, const Tensor& seed, bool creates_graph, int64_t horizon)
    : creates_graph_(creates_graph) {
  if (!seed.defined() && output.size() != 1) {
    fail(ErrorKind::kGrad, "the loss must have one element, not shape {}", output.shape());
  }
  if (!output.requires_grad()) fail(ErrorKind::kGrad, "the loss depends on no tensor that has requiresGrad");
  if (seed.defined()) ops::require_float(seed, "the gradient");
  ops::require_shape(seed, output.shape(), "the gradient");
  walk_.begin(output.node(), horizon);
  const DType dtype = traits(output.dtype()).compute;
  walk_.visits.front().gradient =
      seed.defined() ? ops::to(creates_graph ? seed : seed.detached(), dtype) : ops::full(output.shape(), 1, dtype);
}

void Traversal::want_leaves() {
  for (Visit& visit : walk_.visits) visit.is_wanted = visit.node->is_leaf();
  plan();
}

void Traversal::want(std::span<const TensorRef> inputs) {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& input = inputs[index];
    if (!input.requires_grad()) fail(ErrorKind::kGrad, "inputs[{}] does not have requiresGrad", index);
    if (Visit* visit = walk_.find(*input.node())) visit->is_wanted = true;
  }
  plan();
}

void Traversal::plan() {
  for (const size_t place : walk_.order) {
    Visit& visit = walk_.visits[place];
    if (walk_.stops_at(*visit.node)) continue;
    for (const Edge& edge : visit.node->inputs) {
      visit.passes_on |= edge.node && walk_.visits[edge.node->visit].is_needed();
    }
  }
  remaining_ = walk_.order.size();
}

double Traversal::advance() {
  const GradMode mode(creates_graph_);
  while (true) {
    if (remaining_ < walk_.order.size() && !current().is_wanted) current().gradient = {};
    if (remaining_ == 0) return 0;
    --remaining_;
    const Visit& visit = current();
    if (!visit.passes_on || !visit.gradient.defined()) continue;
    const Step step = paused_step();
    if (const Closure* closure = closure_of(*visit.node)) {
      nodes_at_pause_ = node_count();
      return closure->key();
    }
    std::visit([&](const auto& op) { pass_back(op, step); }, visit.node->op);
  }
}

void Traversal::add_to_leaves() {
  const GradMode mode(creates_graph_);
  for (Visit& visit : walk_.visits) {
    // Nobody could read or drop the gradient of a leaf that has been deleted.
    if (visit.node->tensor_count == 0) visit.gradient = {};
    if (!visit.gradient.defined()) continue;
    finish(visit.gradient, visit.node->output.dtype);
    if (visit.node->gradient.defined()) visit.gradient = visit.node->gradient + visit.gradient;
  }
  // Nothing allocates from here on.
  for (const Visit& visit : walk_.visits) {
    if (!visit.gradient.defined()) continue;
    Tensor& total = visit.node->gradient;
    if (total.defined() && !total.requires_grad() && !creates_graph_) {
      total.storage()->note_write();
      ops::copy_into(total, visit.gradient);
    } else {
      total = visit.gradient;
    }
  }
}

std::vector<Tensor> Traversal::results(std::span<const TensorRef> inputs) {
  const GradMode mode(creates_graph_);
  std::vector<Tensor> results;
  for (const Tensor& input : inputs) {
    Visit* const visit = input.requires_grad() ? walk_.find(*input.node()) : nullptr;
    Tensor none;
    Tensor& gradient = visit != nullptr ? visit->gradient : none;
    if (!gradient.defined()) gradient = ops::zeros(input.shape(), input.dtype());
    finish(gradient, input.dtype());
    results.push_back(gradient);
  }
  return results;
}

void Traversal::free_graph() {
  for (const Visit& visit : walk_.visits) visit.node->release();
}

Step Traversal::paused_step() {
  const Visit& visit = current();
  // A pass that ran during a pause may have freed it.
  require_unfreed(*visit.node);
  return {*visit.node, visit.gradient, walk_.visits};
}

std::vector<Tensor> Traversal::paused_values(int count) {
  const Step step = paused_step();
  Visit& visit = current();
  const bool is_custom = std::holds_alternative<saved::Custom>(visit.node->op);
  const GradMode mode(creates_graph_ || !is_custom);
  std::vector<Tensor> values;
  for (int index = 0; index < step.input_count(); ++index) {
    const Tensor value = step.input(index);  // Throws after a write, so the others are read too.
    if (index < count) values.push_back(value);
  }
  if (is_custom) {
    values.push_back(step.output());
    Tensor gradient = visit.is_wanted ? visit.gradient : std::exchange(visit.gradient, {});
    finish(gradient, visit.node->output.dtype);
    values.push_back(gradient);
  }
  return values;
}

void Traversal::give(int index, const Tensor& gradient) {
  const GradMode mode(creates_graph_);
  paused_step().give(index, creates_graph_ ? gradient : gradient.detached());
}

Ref<Traversal> Traversal::begin_replay(const Tensor& output) {
  const GradMode mode(creates_graph_);
  const Step step = paused_step();
  if (!output.requires_grad() || output.shape() != step.grad.shape()) fail_to_repeat();
  Ref<Traversal> replay(new Traversal(output, step.grad, creates_graph_, nodes_at_pause_));
  Walk& inner = replay->walk_;
  for (const Edge& edge : current().node->inputs) {
    if (Visit* visit = edge.node ? inner.find(*edge.node) : nullptr) visit->is_wanted = true;
  }
  for (Visit& visit : inner.visits) {
    if (!inner.stops_at(*visit.node)) continue;
    if (!visit.is_wanted) fail_to_repeat();
    visit.is_wanted = walk_.visits[visit.outer_place].is_needed();
  }
  replay->plan();
  return replay;
}

void Traversal::end_replay(Traversal& replay) {
  std::vector<Tensor> gradients;
  for (const Edge& edge : current().node->inputs) {
    Visit* const visit = edge.node ? replay.walk_.find(*edge.node) : nullptr;
    // A node with several edges gets its gradient through the first.
    gradients.push_back(visit != nullptr ? std::exchange(visit->gradient, {}) : Tensor());
  }
  replay.walk_.end();
  for (int index = 0; index < std::ssize(gradients); ++index) {
    if (gradients[index].defined()) give(index, std::exchange(gradients[index], {}));
  }
}

}  // namespace fourlane::autograd
