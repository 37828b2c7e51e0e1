#include "ops/elementwise/promotion.h"

#include <array>
#include <optional>

#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

using kernels::Typing;

/// Tensors with axes decide the dtype. Rank-0 tensors, and then numbers, only count if of a higher category.
DType common_dtype(std::span<const Operand> operands) {
  constexpr std::array kNumberDTypes{DType::kBool, DType::kInt64, DType::kFloat32};
  std::array<std::optional<DType>, 3> tiers;
  bool has_js_number = false;
  for (const Operand& operand : operands) {
    DType dtype = operand.dtype;
    std::optional<DType>& tier = tiers[operand.number != nullptr ? 2 : (operand.shape.empty() ? 1 : 0)];
    if (operand.number != nullptr) {
      has_js_number |= dtype == DType::kFloat64;
      dtype = kNumberDTypes[static_cast<size_t>(operand.number->number_category().value_or(Category::kFloat))];
    }
    tier = promote(tier.value_or(dtype), dtype);
  }
  if (!tiers[0] && !tiers[1] && has_js_number) return DType::kFloat32;
  std::optional<DType> common;
  for (const std::optional<DType>& tier : tiers) {
    if (tier && (!common || traits(*tier).category > traits(*common).category)) common = tier;
  }
  return common.value_or(DType::kFloat32);
}

bool fits(const Tensor& number, DType dtype) {
  if (number.dtype() == DType::kInt64 && dtype == DType::kInt64) return true;
  const double value = item(number);
  return value >= static_cast<double>(traits(dtype).min) && value < static_cast<double>(traits(dtype).max) + 1;
}

void require_bool(const Operand& operand, const char* name) {
  if (operand.dtype != DType::kBool) fail(ErrorKind::kDType, "{} must be a bool tensor, not {}", name, operand.dtype);
}

DType operand_dtype(Typing typing, std::span<const Operand> operands) {
  if (typing == Typing::kSelect) {
    require_bool(operands[0], "the condition");
    return common_dtype(operands.subspan(1));
  }
  if (typing == Typing::kFill) require_bool(operands[1], "the mask");
  if (typing == Typing::kFirst || typing == Typing::kFill) return common_dtype(operands.first(1));
  const DType common = common_dtype(operands);
  return typing == Typing::kFloat && !is_float(common) ? DType::kFloat32 : common;
}

}  // namespace

Signature signature_of(Elementwise op, std::span<const Operand> operands) {
  const kernels::ElementwiseRow& row = kernels::row_of(op);
  DType common = operand_dtype(row.typing, operands);
  if (((static_cast<int>(row.accepts) >> static_cast<int>(traits(common).category)) & 1) == 0) {
    fail(ErrorKind::kDType, "{} tensors are not supported; convert them with to()", common);
  }
  if (op == Elementwise::kSquare && common == DType::kBool) common = DType::kInt64;

  for (const Operand& operand : operands) {
    if (op == Elementwise::kSub && operand.dtype == DType::kBool) {
      fail(ErrorKind::kDType, "bool values cannot be subtracted; use logicalXor or logicalNot");
    }
    if (operand.number == nullptr || !is_integer(common) || row.typing == Typing::kFirst) continue;
    if (op == Elementwise::kPow && &operand == &operands[1] && item(*operand.number) < 0) {
      fail(ErrorKind::kArgument, "{} values cannot be raised to the negative power {}", common, item(*operand.number));
    }
    if (fits(*operand.number, common)) continue;
    if (row.typing != Typing::kTest) fail(ErrorKind::kArgument, "{} does not fit {}", item(*operand.number), common);
    common = DType::kFloat64;
  }
  return {common, row.typing == Typing::kTest ? DType::kBool : common};
}

}  // namespace fourlane::ops
