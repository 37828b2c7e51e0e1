#include "autograd/backward.h"
#include "autograd/leaf.h"
#include "autograd/optimizers.h"
#include "bindings/bind.h"

namespace fourlane::bindings {
namespace {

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
  bind("backward", autograd::backward);
  bind("gradients", autograd::gradients);
  bind("exchangeGradEnabled", exchange_grad_enabled);
  bind("checkStep", autograd::check_step);
  bind("scaleGradient", autograd::scale_gradient);
  bind("sgdStep", sgd_step);
  bind("adamStep", adam_step);
}

}  // namespace fourlane::bindings
