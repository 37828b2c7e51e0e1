#include "ops/elementwise/elementwise.h"

#include <vector>

#include "ops/elementwise/program.h"
#include "ops/tensors/copy.h"

namespace fourlane {
namespace ops {
namespace {

using kernels::Typing;

// Up to here an op is too small to share among threads.
constexpr int kSmall = 16384;

/// Whether the float32 kernel alone can do the op, with nothing to cast, broadcast or share.
bool is_plain(const kernels::ElementwiseRow& row, bool in_float32, std::span<const TensorRef> operands) {
  const bool gives_float32 = in_float32 || row.typing == Typing::kPromote || row.typing == Typing::kFloat;
  const Tensor& first = operands[0];
  if (!gives_float32 || row.float32 == nullptr || first.size() > kSmall) return false;
  for (const Tensor& operand : operands) {
    if (!operand.defined() || operand.dtype() != DType::kFloat32 || !operand.is_contiguous()) return false;
    if (&operand != &first && operand.shape() != first.shape()) return false;
  }
  return true;
}

Tensor compute(Elementwise op, bool in_float32, std::span<const TensorRef> operands) {
  const kernels::ElementwiseRow& row = kernels::row_of(op);
  if (!is_plain(row, in_float32, operands)) {
    const FusedOp fused{op, in_float32, {0, 1, 2}};
    return run_fused({&fused, 1}, operands);
  }
  Tensor output = Tensor::empty(operands[0].get().shape(), DType::kFloat32);
  const auto data = [&](size_t index) { return index < operands.size() ? operands[index].get().data() : nullptr; };
  row.float32(output.data(), data(0), data(1), data(2), output.size());
  return output;
}

Tensor apply_op(Elementwise op, bool in_float32, const Tensor& a, const Tensor& b, const Tensor& c) {
  const std::array<TensorRef, kernels::kMaxOperands> all{a, b, c};
  const std::span operands(all.data(), kernels::row_of(op).arity);
  if (!is_recording(operands)) return compute(op, in_float32, operands);
  if (!in_float32) return record(saved::Apply{op}, compute(op, false, operands), operands);

  // The casts are nodes of their own, so that a rule sees the values that the op saw.
  std::array<Tensor, kernels::kMaxOperands> cast;
  for (size_t i = 0; i < operands.size(); ++i) cast[i] = to(operands[i], DType::kFloat32);
  const std::array<TensorRef, kernels::kMaxOperands> floats{cast[0], cast[1], cast[2]};
  return record(saved::Apply{op}, compute(op, true, operands), std::span(floats).first(operands.size()));
}

}  // namespace

Tensor apply(Elementwise op, const Tensor& a) { return apply(op, a, Tensor()); }

Tensor apply(Elementwise op, const Tensor& a, const Tensor& b) {
  return kernels::row_of(op).arity < 3 ? apply_op(op, false, a, b, b) : apply(op, a, b, Tensor());
}

Tensor apply(Elementwise op, const Tensor& a, const Tensor& b, const Tensor& c) { return apply_op(op, false, a, b, c); }

Tensor apply(Elementwise op, const Tensor& a, double b) { return apply(op, a, Tensor::number(b)); }

Tensor apply_in_float32(Elementwise op, const Tensor& a, const Tensor& b, const Tensor& c) {
  return apply_op(op, true, a, b, c);
}

float evaluate(Elementwise op, float a, float b, float c) {
  const kernels::TileKernel kernel = kernels::row_of(op).float32;
  if (kernel == nullptr) fail(ErrorKind::kDType, "float32 values are not supported");
  using Vector = std::array<float, 4>;
  Vector result{};
  kernel(result.data(), Vector{a}.data(), Vector{b}.data(), Vector{c}.data(), 1);
  return result[0];
}

Tensor apply_fused(std::span<const FusedOp> function, std::span<const TensorRef> inputs) {
  if (function.empty()) fail(ErrorKind::kArgument, "a fused function needs at least one op");
  if (!is_recording(inputs)) return run_fused(function, inputs);
  // Gradients need the intermediate values, so the ops run one by one.
  std::vector<Tensor> values(inputs.begin(), inputs.end());
  const Tensor none;
  for (const FusedOp& fused : function) {
    const auto operand = [&](size_t position) -> const Tensor& {
      const auto index = static_cast<size_t>(fused.operands[position]);
      return index < values.size() ? values[index] : none;
    };
    values.push_back(apply_op(fused.op, fused.in_float32, operand(0), operand(1), operand(2)));
  }
  return values.back();
}

}  // namespace ops

Tensor operator+(const Tensor& a, const Tensor& b) { return ops::apply(Elementwise::kAdd, a, b); }
Tensor operator-(const Tensor& a, const Tensor& b) { return ops::apply(Elementwise::kSub, a, b); }
Tensor operator*(const Tensor& a, const Tensor& b) { return ops::apply(Elementwise::kMul, a, b); }
Tensor operator/(const Tensor& a, const Tensor& b) { return ops::apply(Elementwise::kDiv, a, b); }
Tensor operator+(const Tensor& a, double b) { return ops::apply(Elementwise::kAdd, a, b); }
Tensor operator-(const Tensor& a, double b) { return ops::apply(Elementwise::kSub, a, b); }
Tensor operator*(const Tensor& a, double b) { return ops::apply(Elementwise::kMul, a, b); }
Tensor operator/(const Tensor& a, double b) { return ops::apply(Elementwise::kDiv, a, b); }
Tensor operator-(double a, const Tensor& b) { return Tensor::number(a) - b; }
Tensor operator-(const Tensor& a) { return ops::apply(Elementwise::kNeg, a); }

}  // namespace fourlane
