#pragma once

#include <cstdint>
#include <span>

#include "core/graph.h"
#include "core/tensor.h"

// Copies that move elements about.
namespace fourlane::ops {

/// Dtypes promote.
Tensor cat(std::span<const TensorRef> inputs, int dim);
Tensor cat(std::initializer_list<TensorRef> inputs, int dim);
Tensor stack(std::span<const TensorRef> inputs, int dim);

Tensor flip(const Tensor& input, const Dims& dims);
/// Empty `dims` rolls the flattened tensor.
Tensor roll(const Tensor& input, const Dims& shifts, const Dims& dims);
Tensor tile(const Tensor& input, const Dims& repeats);
Tensor tril(const Tensor& input, int diagonal);
Tensor triu(const Tensor& input, int diagonal);

enum class PadMode : uint8_t { kConstant, kReflect, kReplicate, kCircular };

/// `before` and `after` have an entry per padded axis, the last axis first; a negative one crops. `value` (optional,
/// of rank 0) is for kConstant.
Tensor pad(const Tensor& input, const Dims& before, const Dims& after, PadMode mode = PadMode::kConstant,
           const Tensor& value = {});

}  // namespace fourlane::ops
