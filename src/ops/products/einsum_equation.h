#pragma once

#include <array>
#include <span>

#include "core/graph.h"
#include "core/tensor.h"

namespace fourlane::ops {

/// An einsum equation, checked against its operands. Each axis has a label: its letter, or, for the axes that `...`
/// stands for, a number below kMaxRank that ends at the last of them.
struct Equation {
  static constexpr int kLabelCount = 128;

  Equation(std::span<const char> text, std::span<const TensorRef> operands);

  Buffer<Dims> inputs;  ///< The labels of each operand.
  Dims output;
  std::array<int, kLabelCount> sizes{};  ///< After broadcasting.
  std::array<int, kLabelCount> uses{};   ///< How many axes of the operands and the output have each label.
};

}  // namespace fourlane::ops
