#pragma once

#include <array>

#include "kernels/strided.h"

namespace fourlane::kernels {

/// One parameter, of any float dtype and layout. No update allocates, so none can fail halfway through a step.
struct Update {
  Strided values;
  const void* gradient;  ///< Contiguous, in the dtype of the values.
  double step = 1;       ///< 1 for the first update.
  /// Contiguous, in the dtype that the values compute in. Null where the optimizer keeps fewer.
  std::array<void*, 3> moments{};
};

// The fields are the options of PyTorch's optimizers.
struct SgdSettings {
  double rate;
  double weight_decay;
  double momentum;
  double dampening;
  bool nesterov;
  bool maximize;
};

struct AdamSettings {
  double rate;
  double weight_decay;
  double beta1;
  double beta2;
  double eps;
  bool decoupled;  ///< AdamW: the decay shrinks the values, and stays out of the moments.
  bool maximize;
};

/// One pass that updates the values and, if there is one, the velocity.
void sgd(const Update& update, const SgdSettings& settings);

/// One pass that updates the values, the mean, the mean square and, if there is one, the largest mean square.
void adam(const Update& update, const AdamSettings& settings);

/// Multiplies float values by `factor` in place.
void scale(const Strided& values, double factor);

}  // namespace fourlane::kernels
