#include "autograd/closure.h"
#include "autograd/leaf.h"
#include "autograd/optimizers.h"
#include "autograd/traversal.h"
#include "bindings/bind.h"

namespace fourlane::bindings {
namespace {

using autograd::Traversal;

Ref<Traversal> begin_traversal(const Tensor& output, const Tensor& seed, std::span<const TensorRef> inputs,
                               bool to_leaves, bool creates_graph) {
  Ref<Traversal> traversal(new Traversal(output, seed, creates_graph));
  if (to_leaves) {
    traversal->want_leaves();
  } else {
    traversal->want(inputs);
  }
  return traversal;
}

/// Returns the mode that it replaces.
bool exchange_grad_enabled(bool enabled) {
  const bool was_enabled = grad_enabled();
  set_grad_enabled(enabled);
  return was_enabled;
}

void sgd_step(const Tensor& parameter, const Tensor& steps, const Tensor& velocity, double rate, double weight_decay,
              double momentum, double dampening, bool nesterov, bool maximize) {
  autograd::sgd_step(parameter, steps, velocity, {rate, weight_decay, momentum, dampening, nesterov, maximize});
}

void adam_step(const Tensor& parameter, const Tensor& steps, const Tensor& mean, const Tensor& square,
               const Tensor& largest_square, double rate, double weight_decay, double beta1, double beta2, double eps,
               bool decoupled, bool maximize) {
  autograd::adam_step(parameter, steps, mean, square, largest_square,
                      {rate, weight_decay, beta1, beta2, eps, decoupled, maximize});
}

}  // namespace

EMSCRIPTEN_BINDINGS(autograd) {
  bind("setRequiresGrad", autograd::set_requires_grad);
  bind("isRecorded", autograd::is_recorded);
  bind("gradientOf", autograd::gradient_of);
  bind("zeroGrad", autograd::zero_grad);
  bind("beginTraversal", begin_traversal);
  bind("advanceTraversal", +[](Traversal& traversal) { return traversal.advance(); });
  bind("addToLeaves", +[](Traversal& traversal) { traversal.add_to_leaves(); });
  bind(
      "gradientsOf",
      +[](Traversal& traversal, std::span<const TensorRef> inputs) { return traversal.results(inputs); });
  bind("freeGraph", +[](Traversal& traversal) { traversal.free_graph(); });
  bind("pausedValues", +[](Traversal& traversal, int count) { return traversal.paused_values(count); });
  bind("needsGradient", +[](Traversal& traversal, int index) { return traversal.paused_step().needs(index); });
  bind(
      "giveGradient",
      +[](Traversal& traversal, int index, const Tensor& gradient) { traversal.give(index, gradient); });
  bind("beginReplay", +[](Traversal& traversal, const Tensor& output) { return traversal.begin_replay(output); });
  bind("endReplay", +[](Traversal& traversal, Traversal& replay) { traversal.end_replay(replay); });
  bind("recordCustom", autograd::record_custom);
  bind("recordCheckpoint", autograd::record_checkpoint);
  bind("nodeCount", +[] { return static_cast<double>(node_count()); });
  bind("takeDeadClosure", autograd::Closure::take_dead);
  bind("exchangeGradEnabled", exchange_grad_enabled);
  bind("checkStep", autograd::check_step);
  bind("scaleGradient", autograd::scale_gradient);
  bind("sgdStep", sgd_step);
  bind("adamStep", adam_step);
}

}  // namespace fourlane::bindings
