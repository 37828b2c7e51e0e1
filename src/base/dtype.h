#pragma once

#include <array>
#include <cfloat>
#include <cstddef>
#include <cstdint>

namespace fourlane {

/// Element types.
enum class DType : uint8_t {
  kBool,
  kUint8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
  kInt4,
  kUint4,
  kTernary,
};

/// The dtypes before the packed ones; their elements have addresses.
inline constexpr int kPlainDTypeCount = 10;

/// Promotion never goes from a later category to an earlier one.
enum class Category : uint8_t { kBool, kInteger, kFloat };

struct DTypeTraits {
  const char* name;
  uint8_t bits;
  Category category;
  DType compute;  ///< The type that arithmetic on it runs in.
  int64_t min = 0;
  int64_t max = 0;     ///< With `min`, the range of a dtype that is not a float.
  double largest = 0;  ///< The largest finite value of a float.
};

inline constexpr std::array<DTypeTraits, 13> kDTypes{{
    {"bool", 8, Category::kBool, DType::kInt32, 0, 1},
    {"uint8", 8, Category::kInteger, DType::kInt32, 0, UINT8_MAX},
    {"int8", 8, Category::kInteger, DType::kInt32, INT8_MIN, INT8_MAX},
    {"int16", 16, Category::kInteger, DType::kInt32, INT16_MIN, INT16_MAX},
    {"int32", 32, Category::kInteger, DType::kInt32, INT32_MIN, INT32_MAX},
    {"int64", 64, Category::kInteger, DType::kInt64, INT64_MIN, INT64_MAX},
    {"float16", 16, Category::kFloat, DType::kFloat32, 0, 0, 65504},
    {"bfloat16", 16, Category::kFloat, DType::kFloat32, 0, 0, 0x1.FEp127},
    {"float32", 32, Category::kFloat, DType::kFloat32, 0, 0, FLT_MAX},
    {"float64", 64, Category::kFloat, DType::kFloat64, 0, 0, DBL_MAX},
    {"int4", 4, Category::kInteger, DType::kInt32, -8, 7},
    {"uint4", 4, Category::kInteger, DType::kInt32, 0, 15},
    {"ternary", 2, Category::kInteger, DType::kInt32, -1, 1},
}};

constexpr const DTypeTraits& traits(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr bool is_float(DType dtype) { return traits(dtype).category == Category::kFloat; }
constexpr bool is_integer(DType dtype) { return traits(dtype).category == Category::kInteger; }
constexpr bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }
constexpr bool is_packed(DType dtype) { return dtype >= DType::kInt4; }

/// The dtype that ops see: a packed one widens to int8.
constexpr DType plain_dtype(DType dtype) { return is_packed(dtype) ? DType::kInt8 : dtype; }

/// Bytes per element of a plain dtype.
constexpr int element_size(DType dtype) { return traits(dtype).bits / 8; }

constexpr int64_t byte_count(DType dtype, int64_t elements) { return (elements * traits(dtype).bits + 7) / 8; }

/// The address `count` elements (negative too) after `data`.
inline void* advance(void* data, DType dtype, ptrdiff_t count) {
  // Unsigned, because a tensor may span more bytes than a 32-bit ptrdiff_t counts.
  return static_cast<char*>(data) + static_cast<ptrdiff_t>(static_cast<size_t>(count) * element_size(dtype));
}
inline const void* advance(const void* data, DType dtype, ptrdiff_t count) {
  return advance(const_cast<void*>(data), dtype, count);
}

/// The dtype that holds both, by PyTorch's rules. Packed dtypes count as int8.
DType promote(DType a, DType b);

}  // namespace fourlane
