#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/tensor.h"

// PyTorch's `tensor[...]`, with negative steps too.
namespace fourlane::ops {

enum class IndexKind : uint8_t { kInteger, kRange, kEllipsis, kNewAxis, kTensor };

struct IndexSpec {
  IndexKind kind = IndexKind::kRange;
  std::optional<int> start{};  ///< Also the value of a kInteger.
  std::optional<int> stop{};
  int step = 1;
  Tensor tensor{};  ///< Integer indices, or a bool mask.
};

/// A view, unless a spec is a tensor.
Tensor index(const Tensor& input, std::span<const IndexSpec> specs);

/// A user's write of `value` (a number too), broadcast and cast, to what `specs` select. Safe under overlap.
void set(const Tensor& target, std::span<const IndexSpec> specs, const Tensor& value);

}  // namespace fourlane::ops
