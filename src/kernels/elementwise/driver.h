#pragma once

#include <array>
#include <span>

#include "kernels/elementwise/table.h"
#include "kernels/strided.h"

namespace fourlane::kernels {

/// Where an operand comes from: one of the driver's inputs, or the result of an earlier instruction.
struct Source {
  bool is_result = false;
  int index = 0;
};

/// One op, as the driver applies it to a tile.
struct Instruction {
  TileKernel kernel;
  DType compute;  ///< What the kernel reads and writes.
  DType result;   ///< What its results are rounded to.
  int arity;
  std::array<Source, kMaxOperands> operands;

  /// Per operand, a dtype that it is rounded to on its way to `compute`.
  std::array<DType, kMaxOperands> rounded_to;
  /// Its kind as a link of chain.h, or -1; and which operand is then the running value.
  int link = -1;
  int running = 0;
  bool continues_chain = false;  ///< The running value is the result of the instruction before, which has no other use.
};

/// The one elementwise driver. It runs the instructions tile by tile, casting and broadcasting on the way, and writes
/// the `count` results of the last one to the contiguous `out`. Each input's layout is coalesced and has `count`
/// elements.
void run_instructions(void* out, int count, std::span<const Strided> inputs, std::span<const Instruction> instructions);

}  // namespace fourlane::kernels
