#pragma once

#include <cstdint>

#include "base/dtype.h"

namespace fourlane::kernels {

/// Casts `count` elements, each array with a stride of its own. A float becomes an integer by truncating,
/// saturating at int64 and then wrapping; NaN gives 0.
using Converter = void (*)(void* target, int target_stride, const void* source, int source_stride, int count);

/// For any two plain dtypes.
Converter converter(DType target, DType source);

/// One element as a double, and the other way.
double read_double(const void* source, DType dtype);
void write_double(void* target, DType dtype, double value);

/// How many of these values come before the first that the integer or bool dtype `target` does not hold exactly.
int count_held(DType target, const void* values, DType dtype, int count);

/// Between a packed dtype and int8. `pack` takes values that the dtype holds.
void unpack(int8_t* target, const uint8_t* source, DType packed, int count);
void pack(uint8_t* target, DType packed, const int8_t* source, int count);

}  // namespace fourlane::kernels
