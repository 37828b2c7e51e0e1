#include "ops/random/random.h"

#include <array>
#include <cmath>

#include "kernels/convert.h"
#include "kernels/sampling.h"
#include "ops/elementwise/elementwise.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/ranges.h"

namespace fourlane::ops {
namespace {

// If the range holds any value of the dtype, a draw rounds into it at least one time in four.
constexpr int kMostRedraws = 200;

double rounded_to(DType dtype, double value) {
  if (dtype == DType::kFloat32) return static_cast<float>(value);
  double element = 0;
  kernels::write_double(&element, dtype, value);
  return kernels::read_double(&element, dtype);
}

// Throws unless `dtype` is a float in which `low` and `high` are finite.
void require_float_range(DType dtype, double low, double high) {
  if (!is_float(dtype)) fail(ErrorKind::kDType, "dtype must be a float, not {}", dtype);
  if (!std::isfinite(rounded_to(dtype, high) - rounded_to(dtype, low))) {
    fail(ErrorKind::kArgument, "values from {} to {} are beyond the range of {}", low, high, dtype);
  }
}

// Throws unless `dtype` holds every whole number from `least` to `most`.
void require_whole_range(DType dtype, int64_t least, int64_t most) {
  // For float16, bfloat16, float32 and float64.
  constexpr std::array<uint8_t, 4> kSignificandBits{11, 8, 24, 53};
  int64_t low = traits(dtype).min;
  int64_t high = traits(dtype).max;
  if (is_float(dtype)) {
    high = int64_t{1} << kSignificandBits[static_cast<int>(dtype) - static_cast<int>(DType::kFloat16)];
    low = -high;
  }
  if (least < low || most > high) {
    fail(ErrorKind::kArgument, "{} cannot hold every whole number from {} to {}", dtype, least, most);
  }
}

}  // namespace

Tensor randn(const Shape& shape, double mean, double deviation, DType dtype, Random& random) {
  require_between(deviation, "std", 0, INFINITY);
  require_float_range(dtype, mean - kGaussianBound * deviation, mean + kGaussianBound * deviation);
  return generate(shape, dtype, [&](double* values, int /*first*/, int count) {
    random.fill_gaussian(values, count);
    for (int i = 0; i < count; ++i) values[i] = mean + deviation * values[i];
  });
}

Tensor uniform(const Shape& shape, double min, double max, DType dtype, Random& random) {
  if (!(min < max)) fail(ErrorKind::kArgument, "min {} must be less than max {}", min, max);
  require_float_range(dtype, min, max);
  return generate(shape, dtype, [&](double* values, int /*first*/, int count) {
    for (int i = 0, redraws = 0; i < count;) {
      values[i] = rounded_to(dtype, min + (max - min) * random.next_float());
      if (values[i] >= min && values[i] < max) {
        ++i;
        redraws = 0;
      } else if (++redraws == kMostRedraws) {
        fail(ErrorKind::kArgument, "{} has no value from min {} up to max {}", dtype, min, max);
      }
    }
  });
}

Tensor random_int(const Shape& shape, int64_t min, int64_t max, DType dtype, Random& random) {
  if (min >= max) fail(ErrorKind::kArgument, "min {} must be less than max {}", min, max);
  require_whole_range(dtype, min, max - 1);
  if (dtype != DType::kInt64) {
    return generate(shape, dtype, [&](double* values, int /*first*/, int count) {
      std::array<int64_t, kGeneratedTile + kSlackBytes / sizeof(int64_t)> drawn{};
      kernels::fill_integers(drawn.data(), count, min, max, random);
      kernels::converter(DType::kFloat64, DType::kInt64)(values, 1, drawn.data(), 1, count);
    });
  }
  Tensor output = Tensor::empty(shape, dtype);
  kernels::fill_integers(output.data<int64_t>(), output.size(), min, max, random);

  return output;
}

Tensor randperm(int count, DType dtype, Random& random) {
  const Tensor order = Tensor::empty({count}, DType::kInt32);
  if (count > 0) require_whole_range(dtype, 0, count - 1);
  kernels::fill_permutation(order.data<int>(), count, random);

  return to(order, dtype);
}

Tensor dropout(const Tensor& input, double p, Random& random) {
  require_between(p, "p", 0, 1);
  const Tensor x = computable(input);
  if (p == 0) return clone(input);
  const Tensor kept = Tensor::empty(input.shape(), DType::kFloat32);
  random.fill_bernoulli(kept.data<float>(), kept.size(), 1 - p);
  return to(x * (to(kept, x.dtype()) * (p < 1 ? 1 / (1 - p) : 0)), input.dtype());
}

}  // namespace fourlane::ops
