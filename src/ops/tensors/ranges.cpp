#include "ops/tensors/ranges.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/convert.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// Far more than any tensor has, and safe to cast to an integer.
constexpr double kMostSteps = 0x1p53;

}  // namespace

Tensor generate(const Shape& shape, DType dtype, FunctionRef<void(double* values, int first, int count)> fill) {
  const Tensor output = Tensor::empty(shape, plain_dtype(dtype));
  const kernels::Converter convert = kernels::converter(output.dtype(), DType::kFloat64);
  std::array<double, kGeneratedTile + kSlackBytes / sizeof(double)> values{};
  for (int first = 0, count = 0; first < output.size(); first += count) {
    count = std::min(kGeneratedTile, output.size() - first);
    fill(values.data(), first, count);
    const int held = is_float(dtype) ? count : kernels::count_held(dtype, values.data(), DType::kFloat64, count);
    if (held < count) fail(ErrorKind::kArgument, "{} cannot hold {} exactly", dtype, values[held]);
    convert(advance(output.data(), output.dtype(), first), 1, values.data(), 1, count);
  }
  return to(output, dtype);
}

Tensor arange(double start, double end, double step, DType dtype) {
  const double steps = (end - start) / step;
  if (!(steps >= 0) || !std::isfinite(steps) || !std::isfinite(step)) {
    fail(ErrorKind::kArgument, "a step of {} does not lead from {} to {}", step, start, end);
  }
  const int size = checked_size(static_cast<int64_t>(std::min(std::ceil(steps), kMostSteps)));
  return generate({size}, dtype, [&](double* values, int first, int count) {
    for (int i = 0; i < count; ++i) values[i] = start + (first + i) * step;
  });
}

Tensor linspace(double start, double end, int steps, DType dtype) {
  const double step = steps > 1 ? (end - start) / (steps - 1) : 0;
  // The second half counts back from `end`, so that both ends are exact.
  return generate({steps}, dtype, [&](double* values, int first, int count) {
    for (int i = first; i < first + count; ++i) {
      *values++ = i == 0 || i < steps / 2 ? start + i * step : end - (steps - 1 - i) * step;
    }
  });
}

Tensor eye(int size, DType dtype) {
  const Tensor output = zeros({size, size}, plain_dtype(dtype));
  copy_into(diagonal(output, 0, 0, 1), Tensor::number(1));
  return to(output, dtype);
}

}  // namespace fourlane::ops
