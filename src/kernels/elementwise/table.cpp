#include "kernels/elementwise/table.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "kernels/elementwise/activations.h"
#include "kernels/elementwise/arithmetic.h"
#include "kernels/elementwise/logic.h"
#include "kernels/elementwise/special.h"
#include "kernels/elementwise/transcendental.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::I32x4;

/// How many operands of type V the functor takes; 0 if it does not take V.
template <typename Functor, typename V>
constexpr uint8_t kArity = std::invocable<Functor, V>         ? 1
                           : std::invocable<Functor, V, V>    ? 2
                           : std::invocable<Functor, V, V, V> ? 3
                                                              : 0;

/// Those whose float64 kernel takes two values at a time. The others spend their time in the C library.
template <typename Functor, typename... Listed>
constexpr bool kIsAmong = (std::same_as<Functor, Listed> || ...);
template <typename Functor>
constexpr bool kTakesPairs = kIsAmong<Functor, functors::Add, functors::Sub, functors::Mul, functors::Div,
                                      functors::Neg, functors::Abs, functors::Square, functors::Sqrt, functors::Rsqrt,
                                      functors::Reciprocal, functors::Maximum, functors::Minimum>;

/// One vector, or one scalar, at byte `at` of each array.
template <typename Functor, typename V>
[[gnu::always_inline]] inline void step(char* out, const char* a, const char* b, const char* c, int at) {
  using simd::load;
  if constexpr (kArity<Functor, V> == 1) {
    simd::store(out + at, Functor{}(load<V>(a + at)));
  } else if constexpr (kArity<Functor, V> == 2) {
    simd::store(out + at, Functor{}(load<V>(a + at), load<V>(b + at)));
  } else {
    simd::store(out + at, Functor{}(load<V>(a + at), load<V>(b + at), load<V>(c + at)));
  }
}

template <typename Functor, typename V>
void tile_kernel(void* out_tile, const void* a_tile, const void* b_tile, const void* c_tile, int count) {
  constexpr int kStepCount = sizeof(V) == sizeof(F32x4) ? simd::kLanes : 1;
  auto* out = static_cast<char*>(out_tile);
  const auto* a = static_cast<const char*>(a_tile);
  const auto* b = static_cast<const char*>(b_tile);
  const auto* c = static_cast<const char*>(c_tile);
  const auto move_on = [&](int steps) {
    count -= steps * kStepCount;
    out += steps * sizeof(V);
    a += steps * sizeof(V);
    if constexpr (kArity<Functor, V> > 1) b += steps * sizeof(V);
    if constexpr (kArity<Functor, V> > 2) c += steps * sizeof(V);
  };
  if constexpr (std::derived_from<Functor, functors::Cheap> && std::same_as<V, F32x4>) {
    constexpr int kUnrolled = 8;
    while (count >= kUnrolled * kStepCount) {
      simd::unrolled<kUnrolled>([&](int i) { step<Functor, V>(out, a, b, c, i * sizeof(V)); });
      move_on(kUnrolled);
    }
  }
  if constexpr (kTakesPairs<Functor> && std::same_as<V, double>) {
    constexpr int kPairs = std::derived_from<Functor, functors::Cheap> ? 4 : 1;
    while (count >= 2 * kPairs) {
      simd::unrolled<kPairs>([&](int i) { step<Functor, simd::F64x2>(out, a, b, c, i * sizeof(simd::F64x2)); });
      move_on(2 * kPairs);
    }
  }
  while (count > 0) {
    step<Functor, V>(out, a, b, c, 0);
    move_on(1);
  }
}

/// Each half has its own loop, so that its constants fit the registers, and its chain of dependent steps is short
/// enough for the processor to overlap several vectors.
template <typename Functor>
void kernel_in_halves(void* out_tile, const void* in_tile, const void* /*b*/, const void* /*c*/, int count) {
  constexpr int kBatch = 64;
  std::array<decltype(Functor::begin(F32x4{})), kBatch> begun;
  auto* out = static_cast<F32x4*>(out_tile);
  const auto* in = static_cast<const F32x4*>(in_tile);
  for (int left = divide_up(count, simd::kLanes); left > 0; left -= kBatch, in += kBatch, out += kBatch) {
    const int vectors = std::min(left, kBatch);
    for (int i = 0; i < vectors; ++i) begun[i] = Functor::begin(simd::load(in + i));
    for (int i = 0; i < vectors; ++i) simd::store(out + i, Functor::finish(simd::load(in + i), begun[i]));
  }
}

template <typename Functor, typename V>
constexpr TileKernel kernel_for() {
  if constexpr (std::same_as<V, F32x4> && requires { Functor::begin; }) {
    return kernel_in_halves<Functor>;
  } else if constexpr (kArity<Functor, V> > 0) {
    return tile_kernel<Functor, V>;
  } else {
    return nullptr;
  }
}

template <typename Functor>
constexpr ElementwiseRow make_row(const char* name, Typing typing, Accepts accepts) {
  return {name,
          typing,
          accepts,
          kArity<Functor, F32x4> > 0 ? kArity<Functor, F32x4> : kArity<Functor, int64_t>,
          kernel_for<Functor, F32x4>(),
          kernel_for<Functor, double>(),
          kernel_for<Functor, I32x4>(),
          kernel_for<Functor, int64_t>()};
}

#define FOURLANE_ROW(functor, name, typing, accepts) \
  make_row<functors::functor>(name, Typing::typing, Accepts::accepts),
constexpr std::array kRows{FOURLANE_ELEMENTWISE_OPS(FOURLANE_ROW)};
#undef FOURLANE_ROW

}  // namespace

const ElementwiseRow& row_of(Elementwise op) { return kRows[static_cast<size_t>(op)]; }

bool take_division_by_zero() { return functors::divided_by_zero.exchange(false); }

}  // namespace fourlane::kernels
