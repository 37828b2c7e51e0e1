#pragma once

#include "kernels/elementwise/arithmetic.h"

namespace fourlane::kernels::functors {

// clang-format off
struct Eq { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a == b); } };
struct Ne { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a != b); } };
struct Lt { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a < b); } };
struct Le { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a <= b); } };
struct Gt { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a > b); } };
struct Ge { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a >= b); } };

struct LogicalNot { template <Lanes V> V operator()(V x) const { return truth<V>(x == V{}); } };
struct LogicalAnd { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a != V{} && b != V{}); } };
struct LogicalOr { template <Lanes V> V operator()(V a, V b) const { return truth<V>(a != V{} || b != V{}); } };
struct LogicalXor { template <Lanes V> V operator()(V a, V b) const { return truth<V>((a != V{}) != (b != V{})); } };

struct BitwiseNot { template <IntegerLanes V> V operator()(V x) const { return ~x; } };
struct BitwiseAnd { template <IntegerLanes V> V operator()(V a, V b) const { return a & b; } };
struct BitwiseOr { template <IntegerLanes V> V operator()(V a, V b) const { return a | b; } };
struct BitwiseXor { template <IntegerLanes V> V operator()(V a, V b) const { return a ^ b; } };

struct Where { template <Lanes V> V operator()(V condition, V a, V b) const { return condition != V{} ? a : b; } };
struct MaskedFill { template <Lanes V> V operator()(V x, V mask, V value) const { return mask != V{} ? value : x; } };

struct IsNaN { template <Lanes V> V operator()(V x) const { return truth<V>(x != x); } };
struct ReplaceNaN { template <Lanes V> V operator()(V x, V value) const { return x != x ? value : x; } };
// clang-format on

/// A count that is negative or too great shifts every bit out. A narrower dtype wraps to the right result.
struct ShiftLeft {
  template <std::same_as<int64_t> V>
  V operator()(V x, V count) const {
    return wrapping(count) < 64 ? static_cast<V>(wrapping(x) << count) : 0;
  }
};

struct ShiftRight {
  template <std::same_as<int64_t> V>
  V operator()(V x, V count) const {
    return x >> (wrapping(count) < 64 ? count : 63);
  }
};

struct IsInf {
  template <Lanes V>
  V operator()([[maybe_unused]] V x) const {
    if constexpr (FloatLanes<V>) {
      return truth<V>(simd::abs(x) == constant<simd::kInfinity, V>());
    } else {
      return V{};
    }
  }
};

struct IsFinite {
  template <Lanes V>
  V operator()(V x) const {
    return LogicalNot{}(IsInf{}(x) + IsNaN{}(x));
  }
};

struct ReplaceInf {
  template <Lanes V>
  V operator()(V x, V positive, V negative) const {
    return Where{}(IsInf{}(x), x > V{} ? positive : negative, x);
  }
};

}  // namespace fourlane::kernels::functors
