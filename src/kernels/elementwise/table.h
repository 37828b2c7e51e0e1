#pragma once

#include <cstdint>

#include "base/dtype.h"

// Every elementwise op: its functor, its name in messages, how its dtype is chosen, and which dtypes it takes.
// clang-format off
#define FOURLANE_ELEMENTWISE_OPS(ROW)                    \
  ROW(Abs,         "abs",         kPromote, kNumbers)    \
  ROW(Neg,         "neg",         kPromote, kNumbers)    \
  ROW(Sign,        "sign",        kPromote, kAll)        \
  ROW(Sqrt,        "sqrt",        kFloat,   kAll)        \
  ROW(Rsqrt,       "rsqrt",       kFloat,   kAll)        \
  ROW(Square,      "square",      kPromote, kAll)        \
  ROW(Reciprocal,  "reciprocal",  kFloat,   kAll)        \
  ROW(Exp,         "exp",         kFloat,   kAll)        \
  ROW(Expm1,       "expm1",       kFloat,   kAll)        \
  ROW(Log,         "log",         kFloat,   kAll)        \
  ROW(Log1p,       "log1p",       kFloat,   kAll)        \
  ROW(Log2,        "log2",        kFloat,   kAll)        \
  ROW(Log10,       "log10",       kFloat,   kAll)        \
  ROW(Sin,         "sin",         kFloat,   kAll)        \
  ROW(Cos,         "cos",         kFloat,   kAll)        \
  ROW(Tan,         "tan",         kFloat,   kAll)        \
  ROW(Asin,        "asin",        kFloat,   kAll)        \
  ROW(Acos,        "acos",        kFloat,   kAll)        \
  ROW(Atan,        "atan",        kFloat,   kAll)        \
  ROW(Sinh,        "sinh",        kFloat,   kAll)        \
  ROW(Cosh,        "cosh",        kFloat,   kAll)        \
  ROW(Tanh,        "tanh",        kFloat,   kAll)        \
  ROW(Asinh,       "asinh",       kFloat,   kAll)        \
  ROW(Acosh,       "acosh",       kFloat,   kAll)        \
  ROW(Atanh,       "atanh",       kFloat,   kAll)        \
  ROW(Erf,         "erf",         kFloat,   kAll)        \
  ROW(Erfc,        "erfc",        kFloat,   kAll)        \
  ROW(Lgamma,      "lgamma",      kFloat,   kAll)        \
  ROW(Digamma,     "digamma",     kFloat,   kAll)        \
  ROW(Trigamma,    "trigamma",    kFloat,   kAll)        \
  ROW(Floor,       "floor",       kPromote, kNumbers)    \
  ROW(Ceil,        "ceil",        kPromote, kNumbers)    \
  ROW(Round,       "round",       kPromote, kNumbers)    \
  ROW(Trunc,       "trunc",       kPromote, kNumbers)    \
  ROW(IsNaN,       "isNaN",       kTest,    kAll)        \
  ROW(IsInf,       "isInf",       kTest,    kAll)        \
  ROW(IsFinite,    "isFinite",    kTest,    kAll)        \
  ROW(ReplaceNaN,  "replaceNaN",  kFirst,   kAll)        \
  ROW(ReplaceInf,  "replaceInf",  kFirst,   kAll)        \
  ROW(LogicalNot,  "logicalNot",  kTest,    kAll)        \
  ROW(BitwiseNot,  "bitwiseNot",  kPromote, kNoFloats)   \
  ROW(Relu,        "relu",        kPromote, kNumbers)    \
  ROW(Prelu,       "prelu",       kFirst,   kFloats)     \
  ROW(Elu,         "elu",         kFirst,   kFloats)     \
  ROW(Sigmoid,     "sigmoid",     kFloat,   kAll)        \
  ROW(Hardsigmoid, "hardsigmoid", kPromote, kFloats)     \
  ROW(Hardswish,   "hardswish",   kPromote, kFloats)     \
  ROW(Silu,        "silu",        kPromote, kFloats)     \
  ROW(Gelu,        "gelu",        kPromote, kFloats)     \
  ROW(GeluTanh,    "geluTanh",    kPromote, kFloats)     \
  ROW(GeluQuick,   "geluQuick",   kPromote, kFloats)     \
  ROW(GeluFast,    "geluFast",    kPromote, kFloats)     \
  ROW(Softplus,    "softplus",    kFirst,   kFloats)     \
  ROW(Mish,        "mish",        kPromote, kFloats)     \
  ROW(Add,         "add",         kPromote, kAll)        \
  ROW(Sub,         "sub",         kPromote, kNumbers)    \
  ROW(Mul,         "mul",         kPromote, kAll)        \
  ROW(Div,         "div",         kFloat,   kAll)        \
  ROW(FloorDivide, "floorDivide", kPromote, kNumbers)    \
  ROW(TruncDivide, "truncDivide", kPromote, kNumbers)    \
  ROW(Remainder,   "remainder",   kPromote, kNumbers)    \
  ROW(Fmod,        "fmod",        kPromote, kNumbers)    \
  ROW(Pow,         "pow",         kPromote, kNumbers)    \
  ROW(Atan2,       "atan2",       kFloat,   kAll)        \
  ROW(Hypot,       "hypot",       kPromote, kFloats)     \
  ROW(Copysign,    "copysign",    kFloat,   kAll)        \
  ROW(Maximum,     "maximum",     kPromote, kAll)        \
  ROW(Minimum,     "minimum",     kPromote, kAll)        \
  ROW(Logaddexp,   "logaddexp",   kPromote, kFloats)     \
  ROW(Eq,          "eq",          kTest,    kAll)        \
  ROW(Ne,          "ne",          kTest,    kAll)        \
  ROW(Lt,          "lt",          kTest,    kAll)        \
  ROW(Le,          "le",          kTest,    kAll)        \
  ROW(Gt,          "gt",          kTest,    kAll)        \
  ROW(Ge,          "ge",          kTest,    kAll)        \
  ROW(LogicalAnd,  "logicalAnd",  kTest,    kAll)        \
  ROW(LogicalOr,   "logicalOr",   kTest,    kAll)        \
  ROW(LogicalXor,  "logicalXor",  kTest,    kAll)        \
  ROW(BitwiseAnd,  "bitwiseAnd",  kPromote, kNoFloats)   \
  ROW(BitwiseOr,   "bitwiseOr",   kPromote, kNoFloats)   \
  ROW(BitwiseXor,  "bitwiseXor",  kPromote, kNoFloats)   \
  ROW(ShiftLeft,   "shiftLeft",   kPromote, kIntegers)   \
  ROW(ShiftRight,  "shiftRight",  kPromote, kIntegers)   \
  ROW(Where,       "where",       kSelect,  kAll)        \
  ROW(Clamp,       "clamp",       kPromote, kNumbers)    \
  ROW(Lerp,        "lerp",        kPromote, kFloats)     \
  ROW(MaskedFill,  "maskedFill",  kFill,    kAll)        \
  ROW(RoundAway,   "roundAway",   kPromote, kFloats)     \
  ROW(PickMax,     "pickMax",     kPromote, kFloats)     \
  ROW(PickMin,     "pickMin",     kPromote, kFloats)     \
  ROW(Clip,        "clip",        kPromote, kFloats)     \
  ROW(Bump,        "bump",        kPromote, kFloats)     \
  ROW(Positive,    "positive",    kPromote, kFloats)     \
  ROW(ReluBack,    "reluBack",    kPromote, kFloats)     \
  ROW(PreluBack,   "preluBack",   kFirst,   kFloats)
// clang-format on

namespace fourlane {

enum class Elementwise : uint8_t {
#define FOURLANE_ENUMERATOR(functor, ...) k##functor,
  FOURLANE_ELEMENTWISE_OPS(FOURLANE_ENUMERATOR)
#undef FOURLANE_ENUMERATOR
};

namespace kernels {

inline constexpr int kMaxOperands = 3;

/// Computes `count` results from contiguous operands of one compute type; `out` may be one of them. A float32 or
/// int32 kernel rounds `count` up to whole vectors, for its writes too.
using TileKernel = void (*)(void* out, const void* a, const void* b, const void* c, int count);

enum class Typing : uint8_t {
  kPromote,  ///< The operands' common dtype.
  kFloat,    ///< That, or float32 if it is no float.
  kTest,     ///< Compared in the common dtype; gives bool.
  kFirst,    ///< The first operand's dtype; the others are its parameters.
  kSelect,   ///< A bool condition, then two operands that promote.
  kFill,     ///< The first operand's dtype; then a bool mask and a value.
};

/// A bit per Category.
enum class Accepts : uint8_t { kIntegers = 0b010, kNoFloats = 0b011, kFloats = 0b100, kNumbers = 0b110, kAll = 0b111 };

struct ElementwiseRow {
  const char* name;
  Typing typing;
  Accepts accepts;
  uint8_t arity;
  // Null where the functor does not take that type.
  TileKernel float32;
  TileKernel float64;
  TileKernel int32;
  TileKernel int64;
};

const ElementwiseRow& row_of(Elementwise op);

/// Whether an integer kernel has met a zero divisor since the last call. Kernels cannot throw, so they note it.
bool take_division_by_zero();

}  // namespace kernels
}  // namespace fourlane
