#pragma once

#include "core/tensor.h"

namespace fourlane::ops {

/// Rotary position embedding of [..., tokens, size]. Token t is at `offset` + t, or at `offset` + `positions`
/// (optional; broadcasts to [..., tokens]). `frequencies` (optional, [size / 2]) replaces base^(-2i / size).
Tensor rope(const Tensor& input, double offset, double base, bool interleaved, const Tensor& positions,
            const Tensor& frequencies);

/// Turns each pair of `input` by the angle whose cosine and sine are given. Those are contiguous, of one shape
/// that broadcasts to [..., size / 2], and of the input's compute type.
Tensor rotate_pairs(const Tensor& input, const Tensor& cosines, const Tensor& sines, bool interleaved);

}  // namespace fourlane::ops
