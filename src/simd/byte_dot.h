#pragma once

#include <cstdint>

#include "simd/integer.h"

// The relaxed dot-add of bytes. The standard defines it only for a second operand from 0 to 127. What it makes of a
// whole byte is fixed by the engine and the processor, so a probe finds out.
namespace fourlane::simd {

/// How the dot-add takes its second operand, given a first one from -128 to 127.
enum class ByteDot : uint8_t {
  kAbsent,     ///< This build does not have the instruction.
  kSevenBits,  ///< Only as the standard promises: x86 without VNNI, where pairs saturate, and whatever is unknown.
  kUnsigned,   ///< From 0 to 255, exactly: x86 with VNNI.
  kSigned,     ///< From -128 to 127, exactly unless both operands hold -128: Arm.
};

/// Probes at the first call, which only the calling thread may make.
ByteDot byte_dot();

#ifdef __wasm__
inline constexpr bool kHasByteDot = kRelaxed;
#else
inline constexpr bool kHasByteDot = true;

/// Makes the native build behave as such an engine does, so that tests reach every kernel on any processor.
void imitate_byte_dot(ByteDot kind);
I32x4 imitated_dot_add(I8x16 first, I8x16 second, I32x4 sums);
#endif

/// Adds four products to each lane of `sums`.
[[gnu::always_inline]] inline I32x4 dot_add([[maybe_unused]] I8x16 first, [[maybe_unused]] I8x16 second, I32x4 sums) {
#if defined(__wasm_relaxed_simd__)
  return as<I32x4>(wasm_i32x4_relaxed_dot_i8x16_i7x16_add(as<v128_t>(first), as<v128_t>(second), as<v128_t>(sums)));
#elif defined(__wasm__)
  return sums;
#else
  return imitated_dot_add(first, second, sums);
#endif
}

}  // namespace fourlane::simd
