#pragma once

#include <algorithm>

#include "kernels/elementwise/table.h"

namespace fourlane {

/// The values that a gradient rule reads: a bit for each of three inputs, and one for the output.
using Reads = unsigned;
inline constexpr Reads kReadsInputs = 0b0111;
inline constexpr Reads kReadsOutput = 0b1000;

/// Inputs beyond the third go with it.
constexpr Reads reads_input(int index) { return 1U << std::min(index, 2); }

/// What an elementwise node saves for the gradient of `operand`. The build checks it against the formulas.
constexpr Reads elementwise_reads(Elementwise op, int operand) {
  using enum Elementwise;
  switch (op) {
    case kAdd:
    case kSub:
    case kNeg:
    case kSign:
    case kFloor:
    case kCeil:
    case kRound:
    case kTrunc:
      return 0;
    case kMul:
      return reads_input(operand == 0 ? 1 : 0);
    case kDiv:
      return operand == 0 ? reads_input(1) : kReadsInputs;
    case kWhere:
      return reads_input(0);
    case kMaskedFill:
      return reads_input(1);
    case kPow:
      return operand == 0 ? kReadsInputs : kReadsInputs | kReadsOutput;
    case kSqrt:
    case kRsqrt:
    case kReciprocal:
    case kExp:
    case kExpm1:
    case kTan:
    case kTanh:
    case kRelu:
    case kSigmoid:
      return kReadsOutput;
    default:
      return kReadsInputs;
  }
}

}  // namespace fourlane
