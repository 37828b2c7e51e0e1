#include "kernels/optimizers.h"

#include <algorithm>
#include <cmath>

#include "kernels/convert.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;

/// Threads take whole blocks, so only the last vector of an array is partial.
constexpr int kBlock = 1024;

/// An Update's arrays, all contiguous and of the dtype that it computes in.
struct Arrays {
  void* values;
  const void* gradient;
  double step;
  std::array<void*, 3> moments;
};

/// A thread's elements of the arrays, from `at` up to `end`. It loads and stores the lanes at `at`.
template <simd::FloatLanes V>
struct Part {
  using Scalar = std::conditional_t<std::same_as<V, F32x4>, float, double>;
  static constexpr size_t kWidth = std::same_as<V, F32x4> ? simd::kLanes : 1;

  size_t at;
  size_t end;

  static V splat(double value) { return V{} + static_cast<Scalar>(value); }

  [[nodiscard]] V load(const void* array) const { return simd::load<V>(static_cast<const Scalar*>(array) + at); }

  void store(void* array, V value) const {
    if constexpr (kWidth == 1) {
      static_cast<double*>(array)[at] = value;
    } else {
      simd::store_first(static_cast<float*>(array) + at, value, static_cast<int>(end - at));
    }
  }

  /// A moment whose gradient stays zero decays into subnormal numbers and sticks there, and arithmetic on those is
  /// many times slower. They are too small to move a parameter.
  static V flushed(V moment) { return simd::abs(moment) < splat(std::numeric_limits<Scalar>::min()) ? V{} : moment; }
};

/// The gradient to descend along. The test keeps an infinite value from giving NaN when there is no decay.
template <typename V>
V with_decay(V gradient, V value, V decay) {
  return gradient + (decay != V{} ? decay * value : V{});
}

template <typename V>
void sgd_part(const Arrays update, const SgdSettings& settings, Part<V> part) {
  const V rate = part.splat(settings.rate);
  const V direction = part.splat(settings.maximize ? -1 : 1);
  const V decay = part.splat(settings.weight_decay);
  const V momentum = part.splat(settings.momentum);
  const V undamped = part.splat(update.step == 1 ? 1 : 1 - settings.dampening);
  const bool nesterov = settings.nesterov;
  void* const velocities = update.moments[0];
  if (velocities == nullptr && settings.weight_decay == 0) {
    for (; part.at < part.end; part.at += part.kWidth) {
      part.store(update.values, part.load(update.values) - (rate * direction) * part.load(update.gradient));
    }
  }
  for (; part.at < part.end; part.at += part.kWidth) {
    const V value = part.load(update.values);
    V change = with_decay(part.load(update.gradient) * direction, value, decay);
    if (velocities != nullptr) {
      const V velocity = part.flushed(part.load(velocities) * momentum + change * undamped);
      part.store(velocities, velocity);
      change = nesterov ? change + velocity * momentum : velocity;
    }
    part.store(update.values, value - rate * change);
  }
}

template <typename V>
void adam_part(const Arrays update, const AdamSettings& settings, Part<V> part) {
  const V rate = part.splat(settings.rate / (1 - std::pow(settings.beta1, update.step)));
  const V unbias = part.splat(1 / std::sqrt(1 - std::pow(settings.beta2, update.step)));
  const V direction = part.splat(settings.maximize ? -1 : 1);
  const V decay = part.splat(settings.decoupled ? 0 : settings.weight_decay);
  const V shrink = part.splat(settings.decoupled ? 1 - settings.rate * settings.weight_decay : 1);
  const V mean_gain = part.splat(1 - settings.beta1);
  const V beta2 = part.splat(settings.beta2);
  const V square_gain = part.splat(1 - settings.beta2);
  const V eps = part.splat(settings.eps);
  const auto [means, squares, largest_squares] = update.moments;
  for (; part.at < part.end; part.at += part.kWidth) {
    const V value = part.load(update.values);
    const V gradient = with_decay(part.load(update.gradient) * direction, value, decay);
    const V old_mean = part.load(means);
    const V mean = part.flushed(old_mean + (gradient - old_mean) * mean_gain);
    V square = part.flushed(part.load(squares) * beta2 + square_gain * gradient * gradient);
    part.store(means, mean);
    part.store(squares, square);
    if (largest_squares != nullptr) {
      square = simd::pick_max(square, part.load(largest_squares));
      part.store(largest_squares, square);
    }
    part.store(update.values, value * shrink - rate * mean / (simd::sqrt(square) * unbias + eps));
  }
}

/// Updates the elements from `first` up to `end`.
using Kernel = FunctionRef<void(const Arrays& arrays, size_t first, size_t end)>;

/// Passes the elements from `first` on through buffers, a run of the layout at a time.
void update_by_way_of_buffers(const Update& update, const Layout& layout, int first, int count, Kernel kernel) {
  const DType dtype = update.values.dtype;
  const DType compute = traits(dtype).compute;
  const Converter widen = converter(compute, dtype);
  std::array<double, kBlock + kSlackBytes / sizeof(double)> values{};
  std::array<double, kBlock + kSlackBytes / sizeof(double)> gradient{};
  for (Cursor cursor(layout, first); count > 0;) {
    const int run = std::min({count, kBlock, cursor.run()});
    void* const stored = update.values.at(cursor.offset());
    widen(values.data(), 1, stored, cursor.stride(), run);
    widen(gradient.data(), 1, advance(update.gradient, dtype, first), 1, run);
    Arrays arrays{values.data(), gradient.data(), update.step, update.moments};
    for (void*& moment : arrays.moments) moment = moment == nullptr ? nullptr : advance(moment, compute, first);
    kernel(arrays, 0, run);
    converter(dtype, compute)(stored, cursor.stride(), values.data(), 1, run);
    cursor.advance(run);
    first += run;
    count -= run;
  }
}

/// `cost` is the kernel's rough number of cycles per element.
void update_all(const Update& update, int cost, Kernel kernel) {
  const Layout layout = update.values.layout.coalesced();
  const int count = element_count(layout.shape);
  const bool is_in_place = layout.is_contiguous() && !is_half(update.values.dtype);
  parallel_for(divide_up(count, kBlock), kBlock * cost, [&](int first_block, int end_block, int) {
    const int first = first_block * kBlock;
    const auto end = static_cast<int>(std::min<int64_t>(int64_t{end_block} * kBlock, count));
    if (is_in_place) {
      kernel({update.values.at(layout.offset), update.gradient, update.step, update.moments}, first, end);
    } else {
      update_by_way_of_buffers(update, layout, first, end - first, kernel);
    }
  });
}

/// Calls `kernel` with Arrays and Parts that cover the parameter.
template <typename PartKernel>
void for_parts(const Update& update, int cost, const PartKernel& kernel) {
  update_all(update, cost, [&](const Arrays& arrays, size_t first, size_t end) {
    if (update.values.dtype == DType::kFloat64) {
      kernel(arrays, Part<double>{first, end});
    } else {
      kernel(arrays, Part<F32x4>{first, end});
    }
  });
}

}  // namespace

void sgd(const Update& update, const SgdSettings& settings) {
  for_parts(update, 1, [&](const Arrays& arrays, auto part) { sgd_part(arrays, settings, part); });
}

void adam(const Update& update, const AdamSettings& settings) {
  for_parts(update, 3, [&](const Arrays& arrays, auto part) { adam_part(arrays, settings, part); });
}

void scale(const Strided& values, double factor) {
  for_parts({values, values.at(values.layout.offset)}, 1, [&](const Arrays& arrays, auto part) {
    const auto factors = part.splat(factor);
    for (; part.at < part.end; part.at += part.kWidth) part.store(arrays.values, part.load(arrays.values) * factors);
  });
}

}  // namespace fourlane::kernels
