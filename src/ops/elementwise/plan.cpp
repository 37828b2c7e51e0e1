#include "ops/elementwise/plan.h"

#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

/// A cheaper op with the same result, where there is one.
Elementwise simplified(const FusedOp& fused, std::span<const Operand> operands, DType common) {
  if (fused.op == Elementwise::kBitwiseNot && common == DType::kBool) return Elementwise::kLogicalNot;
  if (fused.op != Elementwise::kPow || operands[1].number == nullptr) return fused.op;
  const double exponent = item(*operands[1].number);
  if (exponent == 2) return Elementwise::kSquare;
  // PyTorch takes roots for these, which differ from C's pow at -0 and -infinity.
  if (exponent == 0.5 && !fused.in_float32) return Elementwise::kSqrt;
  if (exponent == -0.5 && !fused.in_float32) return Elementwise::kRsqrt;
  return fused.op;
}

kernels::TileKernel kernel_for(const kernels::ElementwiseRow& row, DType compute) {
  if (is_float(compute)) return compute == DType::kFloat32 ? row.float32 : row.float64;
  return compute == DType::kInt32 ? row.int32 : row.int64;
}

PlannedValue plan_op(const FusedOp& fused, std::span<const PlannedValue> earlier) {
  std::array<Operand, kernels::kMaxOperands> all_operands;
  const std::span operands(all_operands.data(), kernels::row_of(fused.op).arity);
  Shape shape;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto index = static_cast<size_t>(fused.operands[i]);
    if (index >= earlier.size()) fail(ErrorKind::kArgument, "operand {} is missing", i + 1);
    operands[i] = earlier[index].operand;
    shape = broadcast_shapes(shape, operands[i].shape);
  }
  const auto [common, result] =
      fused.in_float32 ? Signature{DType::kFloat32, DType::kFloat32} : signature_of(fused.op, operands);

  const Elementwise op = simplified(fused, operands, common);
  const kernels::ElementwiseRow& row = kernels::row_of(op);
  DType compute = traits(common).compute;
  if (compute == DType::kInt32 && row.int32 == nullptr) compute = DType::kInt64;
  kernels::Instruction instruction{kernel_for(row, compute), compute, result, row.arity, {}, {common, common, common}};
  if (instruction.kernel == nullptr) {
    fail(ErrorKind::kDType, "{} tensors are not supported; convert them with to()", common);
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    // Beside halves, a number keeps float32's precision in arithmetic, but is compared as a half.
    const bool keeps_precision = operands[i].number != nullptr && is_half(common) && result == common;
    if (keeps_precision) instruction.rounded_to[i] = compute;
  }
  return {{result, shape}, 0, op, fused.operands, instruction};
}

/// From the result backwards, so that an op which nothing needs gives its operands no use.
void count_uses(std::span<PlannedValue> values) {
  values.back().uses = 1;
  for (auto value = values.rbegin(); value != values.rend(); ++value) {
    if (value->uses == 0) continue;
    for (int position = 0; position < value->instruction.arity; ++position) ++values[value->operands[position]].uses;
  }
}

}  // namespace

std::vector<PlannedValue> plan_fused(std::span<const FusedOp> function, std::span<const TensorRef> inputs) {
  std::vector<PlannedValue> values(inputs.size() + function.size());
  size_t known = 0;
  for (const Tensor& input : inputs) {
    if (!input.defined()) fail(ErrorKind::kArgument, "operand {} is missing", known + 1);
    values[known++].operand = {plain_dtype(input.dtype()), input.shape(), input.is_number() ? &input : nullptr};
  }
  for (const FusedOp& fused : function) {
    values[known] = plan_op(fused, std::span(values).first(known));
    ++known;
  }
  count_uses(values);
  return values;
}

}  // namespace fourlane::ops
