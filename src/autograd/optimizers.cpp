#include "autograd/optimizers.h"

#include "autograd/leaf.h"
#include "base/function_ref.h"
#include "core/graph.h"
#include "ops/tensors/writes.h"

namespace fourlane::autograd {
namespace {

void update(const Tensor& parameter, const Tensor& steps, std::initializer_list<TensorRef> moments,
            FunctionRef<void(const kernels::Update&)> kernel) {
  const NoGrad no_grad;
  const Tensor gradient = gradient_of(parameter);
  if (!gradient.defined()) return;
  ops::begin_write(parameter);
  ops::begin_write(steps);
  kernels::Update arrays{parameter.strided(), gradient.data(), ++*steps.data<double>()};

  void** next_moment = arrays.moments.data();
  for (const Tensor& moment : moments) {
    if (!moment.defined()) break;
    ops::begin_write(moment);
    *next_moment++ = moment.data();
  }
  kernel(arrays);
}

}  // namespace

void check_step(const Tensor& parameter) {
  const NoGrad no_grad;
  if (gradient_of(parameter).defined()) ops::check_write(parameter);
}

void scale_gradient(const Tensor& parameter, double factor) {
  const Tensor gradient = gradient_of(parameter);
  if (!gradient.defined()) return;
  ops::begin_write(gradient);
  kernels::scale(gradient.strided(), factor);
}

void sgd_step(const Tensor& parameter, const Tensor& steps, const Tensor& velocity,
              const kernels::SgdSettings& settings) {
  update(parameter, steps, {velocity}, [&](const kernels::Update& arrays) { kernels::sgd(arrays, settings); });
}

void adam_step(const Tensor& parameter, const Tensor& steps, const Tensor& mean, const Tensor& square,
               const Tensor& largest_square, const kernels::AdamSettings& settings) {
  update(parameter, steps, {mean, square, largest_square},
         [&](const kernels::Update& arrays) { kernels::adam(arrays, settings); });
}

}  // namespace fourlane::autograd
