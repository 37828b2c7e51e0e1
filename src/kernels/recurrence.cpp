#include "kernels/recurrence.h"

#include "kernels/gemm/gemm.h"
#include "simd/exponential.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::load;

// Out of line, since each is used many times and the products take most of the time.
[[gnu::noinline]] F32x4 sigmoid(F32x4 x) { return simd::sigmoid(x); }
[[gnu::noinline]] F32x4 tanh(F32x4 x) { return simd::finish_tanh(x, simd::begin_tanh(x)); }

/// A gradient that fades over many steps would become subnormal, and arithmetic on those is many times slower.
[[gnu::noinline]] void put(float* target, F32x4 value, int count) {
  const F32x4 smallest = simd::splat(std::numeric_limits<float>::min());
  simd::store_first(target, simd::abs(value) < smallest ? F32x4{} : value, count);
}

/// output = rows [batch, depth] @ weight [columns, depth]ᵀ
[[gnu::noinline]] void multiply(const float* rows, const float* weight, const ProductSize& size, const Output& output) {
  const Product product{{rows, DType::kFloat32, size.depth, 1}, {weight, DType::kFloat32, 1, size.depth}, output};
  gemm(size, [&](int) { return product; });
}

}  // namespace

void recur(const Recurrence& run, const float* inputs, const float* weight, const float* bias) {
  const auto [steps, batch, size, hidden, cells, all_gates] = run;
  const int width = (cells != nullptr ? 4 : 3) * size;
  const int next = batch * size;
  for (int row = 0; row < steps * batch; ++row) {
    if (row % batch == 0) {
      multiply(hidden + row * size, weight, {1, batch, width, size}, {all_gates + row * 4 * size, 4 * size, bias});
    }
    for (int lane = 0; lane < size; lane += simd::kLanes) {
      const int count = size - lane;
      const int at = row * size + lane;
      const float* const input = inputs + row * width + lane;
      float* const gates = all_gates + row * 4 * size + lane;
      const auto sum = [&](int gate) { return load(input + gate * size) + load(gates + gate * size); };
      const F32x4 first = sigmoid(sum(0));   // The input gate, or the reset gate.
      const F32x4 second = sigmoid(sum(1));  // The forget gate, or the update gate.
      F32x4 last;
      F32x4 state;
      if (cells != nullptr) {
        const F32x4 candidate = tanh(sum(2));
        const F32x4 cell = second * load(cells + at) + first * candidate;
        last = sigmoid(sum(3));
        state = last * tanh(cell);
        put(gates + 2 * size, candidate, count);
        put(cells + at + next, cell, count);
      } else {
        last = tanh(load(input + 2 * size) + first * load(gates + 2 * size));
        state = last + second * (load(hidden + at) - last);
      }
      put(gates, first, count);
      put(gates + size, second, count);
      put(gates + 3 * size, last, count);
      put(hidden + at + next, state, count);
    }
  }
}

void recur_back(const Recurrence& run, const RecurrenceGradients& gradients, const float* transposed_weight) {
  const auto [steps, batch, size, hidden, cells, all_gates] = run;
  const int width = (cells != nullptr ? 4 : 3) * size;
  const int next = batch * size;
  const F32x4 one = simd::constant<1>();
  for (int row = steps * batch - 1; row >= 0; --row) {
    float* const earlier = gradients.states + row * size;
    float* const products = gradients.products + row * width;
    for (int lane = 0; lane < size; lane += simd::kLanes) {
      const int count = size - lane;
      const int at = row * size + lane;
      const float* const gates = all_gates + row * 4 * size + lane;
      const F32x4 first = load(gates);
      const F32x4 second = load(gates + size);
      const F32x4 third = load(gates + 2 * size);
      const F32x4 last = load(gates + 3 * size);
      const F32x4 by_state = load(earlier + next + lane);
      float* const inputs = gradients.inputs + row * width + lane;
      F32x4 by_first;
      F32x4 by_second;
      if (cells != nullptr) {
        float* const carried = gradients.states + (steps + 1) * next + row % batch * size + lane;
        const F32x4 squashed = tanh(load(cells + at + next));
        const F32x4 by_cell = load(carried) + by_state * last * (one - squashed * squashed);
        by_first = by_cell * third * first * (one - first);
        by_second = by_cell * load(cells + at) * second * (one - second);
        put(inputs + 2 * size, by_cell * first * (one - third * third), count);
        put(inputs + 3 * size, by_state * squashed * last * (one - last), count);
        put(carried, by_cell * second, count);
      } else {
        const F32x4 by_candidate = by_state * (one - second) * (one - last * last);
        by_first = by_candidate * third * first * (one - first);
        by_second = by_state * (load(hidden + at) - last) * second * (one - second);
        put(inputs + 2 * size, by_candidate, count);
        put(products + lane, by_first, count);
        put(products + lane + size, by_second, count);
        put(products + lane + 2 * size, by_candidate * first, count);
        put(earlier + lane, load(earlier + lane) + by_state * second, count);
      }
      put(inputs, by_first, count);
      put(inputs + size, by_second, count);
    }
    if (row % batch == 0) {
      multiply(products, transposed_weight, {1, batch, size, width}, {earlier, size, nullptr, false, earlier});
    }
  }
}

}  // namespace fourlane::kernels
