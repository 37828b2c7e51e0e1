#include "kernels/convert.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "base/half.h"
#include "simd/integer.h"
#include "simd/vector.h"
#include "simd/widen.h"

namespace fourlane::kernels {
namespace {

using simd::F32x4;
using simd::I32x4;
using simd::kLanes;

/// A byte that is true unless it is 0. A C++ bool may not hold other values, and users can write any.
enum class Bool : uint8_t {};

/// In the order of DType.
using Elements = std::tuple<Bool, uint8_t, int8_t, int16_t, int32_t, int64_t, Float16, Bfloat16, float, double>;

template <typename T>
concept Half = std::same_as<T, Float16> || std::same_as<T, Bfloat16>;

[[gnu::noinline]] int64_t truncate(double value) {
  if (value >= 0x1p63) return INT64_MAX;
  if (value <= -0x1p63) return INT64_MIN;
  return std::isnan(value) ? 0 : static_cast<int64_t>(value);
}

template <typename Target, typename Source>
Target cast(Source value) {
  if constexpr (std::same_as<Source, Bool>) {
    return cast<Target>(value == Bool{} ? 0 : 1);
  } else if constexpr (Half<Source>) {
    return cast<Target>(value.to_float());
  } else if constexpr (std::same_as<Target, Bool>) {
    return static_cast<Bool>(value != 0);
  } else if constexpr (Half<Target>) {
    return Target::from(static_cast<float>(value));
  } else if constexpr (std::integral<Target> && std::floating_point<Source>) {
    return static_cast<Target>(truncate(value));
  } else {
    return static_cast<Target>(value);
  }
}

// The common casts, four contiguous elements at a time.
using U8x4 = uint8_t __attribute__((vector_size(4)));

inline I32x4 load_four_bytes(const void* source) { return __builtin_convertvector(simd::load<U8x4>(source), I32x4); }

inline void store_low_bytes(void* target, I32x4 lanes) {
  const auto bytes = std::bit_cast<simd::U8x16>(lanes);
  simd::store(target, std::bit_cast<I32x4>(__builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12,
                                                                   0, 4, 8, 12))[0]);
}
inline void store_truth(Bool* target, I32x4 mask) { store_low_bytes(target, -mask); }

template <Half Source>
void cast_four(float* target, const Source* source) {
  simd::store(target, simd::load_widened(source));
}
inline void cast_four(float* target, const int32_t* source) {
  simd::store(target, simd::to_float(simd::load<I32x4>(source)));
}
inline void cast_four(float* target, const uint8_t* source) {
  simd::store(target, simd::to_float(load_four_bytes(source)));
}
inline void cast_four(float* target, const Bool* source) {
  simd::store(target, simd::keep(load_four_bytes(source) != I32x4{}, simd::constant<1>()));
}
inline void cast_four(int32_t* target, const Bool* source) {
  simd::store(target, -(load_four_bytes(source) != I32x4{}));
}
inline void cast_four(uint8_t* target, const float* source) {
  const F32x4 values = simd::load(source);
  if (simd::any(~(simd::abs(values) < simd::constant<0x1p22>()))) {
    for (int i = 0; i < kLanes; ++i) target[i] = cast<uint8_t>(source[i]);
  } else {
    store_low_bytes(target, simd::round_to_int(simd::trunc(values)));
  }
}
inline void cast_four(Bool* target, const float* source) { store_truth(target, simd::load(source) != F32x4{}); }
inline void cast_four(Bool* target, const int32_t* source) {
  store_truth(target, simd::load<I32x4>(source) != I32x4{});
}

template <typename Target, typename Source>
void convert_run(void* target_data, int target_stride, const void* source_data, int source_stride, int count) {
  auto* target = static_cast<Target*>(target_data);
  const auto* source = static_cast<const Source*>(source_data);
  if constexpr (requires { cast_four(target, source); }) {
    if (target_stride == 1 && source_stride == 1) {
      for (; count >= kLanes; count -= kLanes, target += kLanes, source += kLanes) cast_four(target, source);
    }
  }
  for (; count > 0; --count, target += target_stride, source += source_stride) *target = cast<Target>(*source);
}

/// Within one dtype, only the element's size matters.
template <typename Word>
void copy_run(void* target_data, int target_stride, const void* source_data, int source_stride, int count) {
  auto* target = static_cast<char*>(target_data);
  const auto* source = static_cast<const char*>(source_data);
  constexpr int kSize = sizeof(Word);
  constexpr int kPerVector = sizeof(F32x4) / kSize;
  // The engine's memcpy is a call out of wasm, which only long runs repay.
  constexpr int kLongRun = 512 / kSize;
  if (target_stride == 1 && source_stride == 1) {
    if (count >= kLongRun) {
      std::memcpy(target, source, static_cast<size_t>(count) * kSize);
      return;
    }
    for (; count >= kPerVector; count -= kPerVector, target += sizeof(F32x4), source += sizeof(F32x4)) {
      simd::store(target, simd::load<I32x4>(source));
    }
  } else if (target_stride == 1 && source_stride == 0 && count >= kPerVector) {
    const uint64_t repeated = simd::load<Word>(source) * (UINT64_MAX / std::numeric_limits<Word>::max());
    using U64x2 = uint64_t __attribute__((vector_size(16)));
    const U64x2 pattern{repeated, repeated};
    for (; count >= kPerVector; count -= kPerVector, target += sizeof(F32x4)) simd::store(target, pattern);
  }
  const auto target_step = static_cast<ptrdiff_t>(static_cast<size_t>(target_stride) * kSize);
  const auto source_step = static_cast<ptrdiff_t>(static_cast<size_t>(source_stride) * kSize);
  for (; count > 0; --count, target += target_step, source += source_step)
    simd::store(target, simd::load<Word>(source));
}

template <size_t kPair>
constexpr Converter converter_for() {
  using Target = std::tuple_element_t<kPair / kPlainDTypeCount, Elements>;
  using Source = std::tuple_element_t<kPair % kPlainDTypeCount, Elements>;
  if constexpr (std::same_as<Target, Source>) {
    using Words = std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>;
    return copy_run<std::tuple_element_t<std::countr_zero(sizeof(Target)), Words>>;
  } else {
    return convert_run<Target, Source>;
  }
}

constexpr auto kConverters = []<size_t... kPairs>(std::index_sequence<kPairs...>) {
  return std::array{converter_for<kPairs>()...};
}(std::make_index_sequence<size_t{kPlainDTypeCount} * kPlainDTypeCount>());

}  // namespace

Converter converter(DType target, DType source) {
  return kConverters[static_cast<size_t>(target) * kPlainDTypeCount + static_cast<size_t>(source)];
}

double read_double(const void* source, DType dtype) {
  double value = 0;
  converter(DType::kFloat64, dtype)(&value, 1, source, 1, 1);
  return value;
}

void write_double(void* target, DType dtype, double value) {
  converter(dtype, DType::kFloat64)(target, 1, &value, 1, 1);
}

int count_held(DType target, const void* values, DType dtype, int count) {
  // Beyond this, a double may have been rounded on the way.
  constexpr double kGreatestExact = 0x1p53;
  const double least = std::max(static_cast<double>(traits(target).min), -kGreatestExact);
  const double most = std::min(static_cast<double>(traits(target).max), kGreatestExact);
  for (int i = 0; i < count; ++i) {
    const double value = dtype == DType::kFloat64 ? static_cast<const double*>(values)[i]
                                                  : read_double(advance(values, dtype, i), dtype);
    if (value != std::trunc(value) || value < least || value > most) return i;
  }
  return count;
}

void unpack(int8_t* target, const uint8_t* source, DType packed, int count) {
  const int bits = traits(packed).bits;
  const int per_byte = 8 / bits;
  for (int i = 0; i < count; ++i) {
    int value = (source[i / per_byte] >> (i % per_byte * bits)) & ((1 << bits) - 1);
    if (packed == DType::kInt4 && value > 7) value -= 16;
    if (packed == DType::kTernary) value = value == 3 ? 0 : value - 1;
    target[i] = static_cast<int8_t>(value);
  }
}

void pack(uint8_t* target, DType packed, const int8_t* source, int count) {
  const int bits = traits(packed).bits;
  const int per_byte = 8 / bits;
  std::memset(target, 0, static_cast<size_t>(byte_count(packed, count)));
  for (int i = 0; i < count; ++i) {
    const int code = (source[i] + (packed == DType::kTernary ? 1 : 0)) & ((1 << bits) - 1);
    target[i / per_byte] |= static_cast<uint8_t>(code << (i % per_byte * bits));
  }
}

}  // namespace fourlane::kernels
