#include "kernels/lookup.h"

#include <type_traits>

#include "runtime/pool.h"

namespace fourlane::kernels {
namespace {

/// Calls `body` with a value of the C++ type that stands for a compute `dtype`.
template <typename Body>
auto for_type(DType dtype, Body body) {
  if (is_float(dtype)) return dtype == DType::kFloat32 ? body(float{}) : body(double{});
  return dtype == DType::kInt32 ? body(int32_t{}) : body(int64_t{});
}

template <typename T>
int place_in(const void* row, int size, const void* element, bool right) {
  const T value = *static_cast<const T*>(element);
  int begin = 0;
  int end = size;
  while (begin < end) {
    const int middle = begin + (end - begin) / 2;
    const T bound = static_cast<const T*>(row)[middle];
    // Wherever either is NaN, the search goes on to the right.
    const bool is_before = right ? bound > value : bound >= value;
    begin = is_before ? begin : middle + 1;
    end = is_before ? middle : end;
  }
  return begin;
}

template <typename T>
T product(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  } else {
    return a * b;
  }
}

}  // namespace

void search_sorted(int64_t* places, const void* sorted, int size, const void* values, int count, int per_row,
                   DType dtype, bool right) {
  constexpr int kCostOfSearch = 64;
  const auto search = for_type(dtype, []<typename T>(T /*sample*/) { return &place_in<T>; });
  parallel_for(count, kCostOfSearch, [&](int begin, int end, int /*worker*/) {
    for (int i = begin; i < end; ++i) {
      places[i] = search(advance(sorted, dtype, i / per_row * size), size, advance(values, dtype, i), right);
    }
  });
}

void combine_at(Combination how, void* target, const int* positions, const void* source, int count, DType dtype) {
  for_type(dtype, [&]<typename T>(T /*sample*/) {
    for (int i = 0; i < count; ++i) {
      T& held = static_cast<T*>(target)[positions[i]];
      const T value = static_cast<const T*>(source)[i];
      const bool wins = (how == Combination::kAmax ? value > held : value < held) || value != value;
      held = how == Combination::kProd ? product(held, value) : (wins ? value : held);
    }
  });
}

}  // namespace fourlane::kernels
