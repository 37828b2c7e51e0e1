#include "kernels/recurrence.h"

#include "bindings/bind.h"

// js/support/recurrence.ts makes every tensor that these take: contiguous, float32, and of the kernel's shapes.
namespace fourlane::bindings {
namespace {

kernels::Recurrence run_of(const Tensor& hidden, const Tensor& cells, const Tensor& gates) {
  return {gates.dim(0),       gates.dim(1), hidden.dim(2), hidden.data<float>(), cells.data_or_null<float>(),
          gates.data<float>()};
}

void recur(const Tensor& hidden, const Tensor& cells, const Tensor& gates, const Tensor& inputs, const Tensor& weight,
           const Tensor& bias) {
  kernels::recur(run_of(hidden, cells, gates), inputs.data<float>(), weight.data<float>(), bias.data_or_null<float>());
}

void recur_back(const Tensor& hidden, const Tensor& cells, const Tensor& gates, const Tensor& by_states,
                const Tensor& by_inputs, const Tensor& by_products, const Tensor& transposed_weight) {
  kernels::recur_back(run_of(hidden, cells, gates),
                      {by_states.data<float>(), by_inputs.data<float>(), by_products.data<float>()},
                      transposed_weight.data<float>());
}

}  // namespace

EMSCRIPTEN_BINDINGS(recurrence) {
  bind("recur", recur);
  bind("recurBack", recur_back);
}

}  // namespace fourlane::bindings
