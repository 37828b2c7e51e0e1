#include "ops/elementwise/program.h"

#include <cmath>
#include <cstdlib>
#include <optional>
#include <vector>

#include "kernels/elementwise/chain.h"
#include "kernels/elementwise/driver.h"
#include "ops/elementwise/plan.h"
#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

using kernels::Instruction;
using kernels::Source;

/// The driver gathers a strided input tile by tile, which wastes most of each cache line if the stride is long.
bool is_worth_transposing(const Tensor& input) {
  constexpr int kLongStride = 16;
  constexpr int kLeastSize = 4096;
  return input.size() >= kLeastSize && std::abs(input.stride(-1)) >= kLongStride && !input.layout().has_repeats();
}

/// The driver's inputs and instructions for one result.
class Program {
 public:
  Program(std::span<const PlannedValue> values, std::span<const TensorRef> tensors, const Tensor& output)
      : values_(values), tensors_(tensors), output_(output), sources_(values.size()) {
    instructions_.reserve(values.size() - tensors.size());
    for (size_t number = tensors.size(); number < values.size(); ++number) {
      if (values[number].uses > 0) sources_[number] = add_instruction(values[number]);
    }
  }

  void run() const { kernels::run_instructions(output_.data(), output_.size(), inputs_, instructions_); }

 private:
  Source add_instruction(const PlannedValue& value) {
    Instruction instruction = value.instruction;
    for (int position = 0; position < instruction.arity; ++position) {
      instruction.operands[position] = source_of(value, position, instruction);
    }
    if (values_.size() > tensors_.size() + 1) mark_link(value, instruction);
    instructions_.push_back(instruction);
    return {true, static_cast<int>(instructions_.size()) - 1};
  }

  /// Where `user` finds its operand `position`. A tensor becomes an input of the driver at its first use.
  Source source_of(const PlannedValue& user, int position, Instruction& instruction) {
    const int number = user.operands[position];
    std::optional<Source>& source = sources_[number];
    if (std::cmp_greater_equal(number, tensors_.size())) return source.value_or(Source{});

    const Tensor& tensor = tensors_[number];
    if (user.op == Elementwise::kReplaceInf && position > 0 && tensor.is_number() && std::isinf(item(tensor))) {
      // Under `fuse` the caller does not know the dtype, so it cannot name this value itself.
      return add_copy(full({}, std::copysign(traits(instruction.result).largest, item(tensor)), instruction.result));
    }
    if (tensor.size() == 1 && tensor.dtype() != instruction.compute) {
      // Cast once here, rather than in every tile.
      const DType rounded = std::exchange(instruction.rounded_to[position], instruction.compute);
      return add_copy(to(to(tensor, rounded), instruction.compute));
    }
    if (!source) {
      const bool needs_copy = is_packed(tensor.dtype()) || is_worth_transposing(tensor);
      source = needs_copy ? add_copy(contiguous_copy(tensor)) : add_input(tensor);
    }
    return *source;
  }

  /// The first that fits goes into the output, which saves memory and a pass over it. Kernels write whole vectors, so
  /// that takes rows of whole vectors.
  Tensor contiguous_copy(const Tensor& tensor) {
    const bool fits = tensor.dtype() == output_.dtype() && tensor.shape() == output_.shape() && tensor.dim(-1) % 4 == 0;
    if (!fits || std::exchange(is_output_taken_, true)) return contiguous(widened(tensor));
    copy_into(output_, tensor);
    return output_;
  }

  Source add_input(const Tensor& tensor) {
    const Layout layout = tensor.layout().broadcast_to(values_.back().operand.shape).coalesced();
    inputs_.push_back({tensor.storage()->data(), tensor.dtype(), layout});
    return {false, static_cast<int>(inputs_.size()) - 1};
  }

  Source add_copy(Tensor copy) { return add_input(copies_.emplace_back(std::move(copy))); }

  /// Notes whether the next instruction can be a link of a chain, and whether it continues that of the last one.
  void mark_link(const PlannedValue& value, Instruction& next) const {
    if (next.result != DType::kFloat32 || next.compute != DType::kFloat32) return;
    bool follows = false;
    for (int position = 0; position < next.arity; ++position) {
      const PlannedValue& operand = values_[value.operands[position]];
      if (operand.operand.dtype != DType::kFloat32 && operand.operand.number == nullptr) return;
      const Source source = next.operands[position];
      if (!source.is_result || source.index + 1 != std::ssize(instructions_)) continue;
      next.running = position;
      follows = operand.uses == 1 && instructions_.back().link >= 0;
    }
    next.link = kernels::link_kind(value.op, next.running);
    next.continues_chain = follows && next.link >= 0;
  }

  std::span<const PlannedValue> values_;
  std::span<const TensorRef> tensors_;
  const Tensor& output_;
  bool is_output_taken_ = false;
  std::vector<std::optional<Source>> sources_;  ///< Of each value, once the driver has it.
  std::vector<Tensor> copies_;                  ///< Kept alive for the driver.
  std::vector<kernels::Strided> inputs_;
  std::vector<Instruction> instructions_;
};

}  // namespace

Tensor run_fused(std::span<const FusedOp> function, std::span<const TensorRef> inputs) {
  const NoGrad no_grad;
  const std::vector<PlannedValue> values = plan_fused(function, inputs);
  Tensor output = Tensor::empty(values.back().operand.shape, values.back().operand.dtype);
  if (output.size() == 0) return output;
  Program(values, inputs, output).run();
  if (kernels::take_division_by_zero()) fail(ErrorKind::kArgument, "integer division by zero");
  return output;
}

}  // namespace fourlane::ops
