#include "kernels/scan.h"

namespace fourlane::kernels {
namespace {

template <typename T>
void scan_as(void* data, const Extent& extent, bool multiplies) {
  const int inner = extent.inner;
  const int block = extent.length * inner;
  T* values = static_cast<T*>(data);
  for (int left = extent.outer; left > 0; --left, values += block) {
    for (int i = inner; i < block; ++i) {
      values[i] = multiplies ? values[i - inner] * values[i] : values[i - inner] + values[i];
    }
  }
}

}  // namespace

void scan(void* values, DType dtype, const Extent& extent, bool multiplies) {
  // Unsigned, so that overflow wraps.
  (is_float(dtype) ? scan_as<double> : scan_as<uint64_t>)(values, extent, multiplies);
}

}  // namespace fourlane::kernels
