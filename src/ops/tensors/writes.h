#pragma once

#include <span>

#include "core/graph.h"
#include "core/tensor.h"

// A user's writes in place. Each allocates all that it needs first, so one that throws has changed nothing.
namespace fourlane::ops {

/// Throws unless a user may write `source` (if any) into `target`.
void check_write(const Tensor& target, const Tensor& source = {});

/// check_write, for a caller that then writes by itself. It counts the write.
void begin_write(const Tensor& target);

/// Copies `source`, broadcast and cast, into `target`. They may overlap.
void assign(const Tensor& target, const Tensor& source);

/// `assign` for each pair. Every target gets what its source held before the call.
void assign_all(std::span<const TensorRef> targets, std::span<const TensorRef> sources);

}  // namespace fourlane::ops
