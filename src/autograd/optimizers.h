#pragma once

#include "core/tensor.h"
#include "kernels/optimizers.h"

// Each updates one leaf and its state in place, and does nothing if the leaf has no gradient. `steps` is a float64
// count of the updates so far. Moments are contiguous, in the leaf's shape and the dtype that it computes in.
// None allocates, so a step over many leaves that have passed check_step cannot fail halfway.
namespace fourlane::autograd {

/// Throws if the leaf has a gradient but cannot be written.
void check_step(const Tensor& parameter);

/// Multiplies the leaf's gradient by `factor`.
void scale_gradient(const Tensor& parameter, double factor);

/// `velocity` is undefined without momentum.
void sgd_step(const Tensor& parameter, const Tensor& steps, const Tensor& velocity,
              const kernels::SgdSettings& settings);

/// `largest_square` is undefined except for AMSGrad.
void adam_step(const Tensor& parameter, const Tensor& steps, const Tensor& mean, const Tensor& square,
               const Tensor& largest_square, const kernels::AdamSettings& settings);

}  // namespace fourlane::autograd
