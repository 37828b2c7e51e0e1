#include "ops/products/einsum.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ops/elementwise/elementwise.h"
#include "ops/products/einsum_equation.h"
#include "ops/products/products.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// A tensor whose axes have distinct labels, each at its full size.
struct Labelled {
  Tensor tensor;
  Dims labels;

  [[nodiscard]] int axis_of(int label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }
  [[nodiscard]] bool has(int label) const { return axis_of(label) < labels.size(); }

  [[nodiscard]] Tensor ordered(Dims order) const {
    for (int& entry : order) entry = axis_of(entry);
    return permute(tensor, order);
  }

  // Sums over the axes that neither `other`, another operand nor the output has.
  void drop_unused(const Equation& equation, const Labelled& other) {
    Dims axes;
    for (int axis = labels.size() - 1; axis >= 0; --axis) {
      if (equation.uses[labels[axis]] > 0 || other.has(labels[axis])) continue;
      axes.push_back(axis);
      labels.erase(axis);
    }
    if (!axes.empty()) tensor = sum(tensor, axes);
  }
};

// `uses` counts the output and the operands that wait for their turn.
void count_uses(Equation& equation, const Dims& labels, int change) {
  for (const int label : labels) equation.uses[label] += change;
}

// Takes diagonals for repeated labels, and drops the axes that only broadcast.
Labelled take_operand(Equation& equation, const Tensor& tensor, const Dims& labels) {
  Labelled operand{tensor, labels};
  count_uses(equation, labels, -1);
  for (int axis = 0; axis < operand.labels.size();) {
    const int label = operand.labels[axis];
    const int first = operand.axis_of(label);
    if (operand.tensor.dim(axis) != equation.sizes[label]) {
      operand.tensor = squeeze(operand.tensor, {axis});
      operand.labels.erase(axis);
    } else if (first < axis) {
      operand.tensor = diagonal(operand.tensor, 0, first, axis);
      operand.labels.erase(axis--);
      operand.labels.erase(first);
      operand.labels.push_back(label);
    } else {
      ++axis;
    }
  }
  count_uses(equation, operand.labels, 1);
  return operand;
}

// One batched matrix product: [batch, rows, depth] by [batch, depth, columns].
Labelled contract(const Equation& equation, Labelled& left, Labelled& right) {
  left.drop_unused(equation, right);
  right.drop_unused(equation, left);
  Dims batch;
  Dims rows;
  Dims depth;
  Dims columns;
  for (const int label : left.labels)
    (!right.has(label) ? rows : equation.uses[label] > 0 ? batch : depth).push_back(label);
  for (const int label : right.labels) {
    if (!left.has(label)) columns.push_back(label);
  }
  const auto sizes = [&](Dims labels) {
    for (int& entry : labels) entry = equation.sizes[entry];
    return labels;
  };
  const auto matrices = [&](const Labelled& operand, const Dims& first, const Dims& second) {
    return reshape(operand.ordered(batch.then(first).then(second)),
                   {element_count(sizes(batch)), element_count(sizes(first)), element_count(sizes(second))});
  };
  const Tensor a = matrices(left, rows, depth);
  const Tensor b = matrices(right, depth, columns);
  const Dims labels = batch.then(rows).then(columns);
  return {reshape(a.dim(2) == 1 ? a * b : matmul(a, b), sizes(labels)), labels};
}

// How many elements the contraction of two waiting operands has.
double contracted_size(const Equation& equation, const Labelled& left, const Labelled& right) {
  double size = 1;
  for (const int label : left.labels)
    size *= equation.uses[label] > (right.has(label) ? 2 : 1) ? equation.sizes[label] : 1;
  for (const int label : right.labels) size *= !left.has(label) && equation.uses[label] > 1 ? equation.sizes[label] : 1;
  return size;
}

// Replaces the pair that makes the least of its operands by their contraction. Ties go to the leftmost.
void contract_a_pair(Equation& equation, std::vector<Labelled>& operands, DType dtype) {
  // Only a few at a time are compared, so that a long equation takes linear time.
  constexpr size_t kCandidates = 16;
  const size_t end = operands.size();
  const size_t begin = end - std::min(end, kCandidates);
  std::pair<size_t, size_t> best{end - 1, end - 2};
  double least = INFINITY;
  for (size_t i = end; i-- > begin;) {
    for (size_t j = i; j-- > begin;) {
      const double growth =
          contracted_size(equation, operands[i], operands[j]) - operands[i].tensor.size() - operands[j].tensor.size();
      if (growth < least) best = {i, j};
      least = std::min(least, growth);
    }
  }
  Labelled& left = operands[best.first];
  Labelled& right = operands[best.second];
  for (Labelled* operand : {&left, &right}) {
    count_uses(equation, operand->labels, -1);
    // Whether dtypes may differ must not depend on the order.
    if (equation.inputs.size() > 2) operand->tensor = to(operand->tensor, dtype);
  }
  left = contract(equation, left, right);
  count_uses(equation, left.labels, 1);
  operands.erase(operands.begin() + static_cast<ptrdiff_t>(best.second));
}

}  // namespace

Tensor einsum(std::span<const char> text, std::span<const TensorRef> operands) {
  Equation equation(text, operands);
  DType dtype = operands[0].get().dtype();
  for (const Tensor& operand : operands) dtype = promote(dtype, operand.dtype());
  // The first operand is the last here, so that those which wait longest never move.
  std::vector<Labelled> waiting(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor& given = operands[i];
    waiting[operands.size() - 1 - i] =
        take_operand(equation, is_half(dtype) ? to(given, DType::kFloat32) : widened(given), equation.inputs[i]);
  }
  while (waiting.size() > 1) contract_a_pair(equation, waiting, is_half(dtype) ? DType::kFloat32 : dtype);
  Labelled& result = waiting[0];
  count_uses(equation, result.labels, -1);

  result.drop_unused(equation, {});
  const Tensor output = result.ordered(equation.output);
  return is_half(dtype) ? to(output, dtype) : unshared(output, operands[0]);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  require_rank(a, "the first tensor", 1, 1);
  require_rank(b, "the second tensor", 1, 1);
  return unsqueeze(a, 1) * b;
}

}  // namespace fourlane::ops
