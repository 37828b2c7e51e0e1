#include "ops/reductions/fold.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "ops/elementwise/elementwise.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::Reduction;

// A block's temporaries stay in the second-level cache, and are still long enough to share among threads.
constexpr int kBlock = 1 << 16;
// Halves of a folded axis each have a result of their own, so larger results are cut first.
constexpr int kMostPartials = 1 << 10;

/// In the order of Reduction.
constexpr std::array kCombiners{Elementwise::kAdd, Elementwise::kMul, Elementwise::kMaximum, Elementwise::kMinimum};

/// The axes, from the longest stride to the shortest.
Dims memory_order(const Layout& layout) {
  Dims order;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    int place = order.size();
    while (place > 0 && std::abs(layout.strides[order[place - 1]]) < std::abs(layout.strides[axis])) --place;
    order.insert(place, axis);
  }
  return order;
}

/// With a copy of `input` unless it is dense and no half, and a pass for each run of neighbouring axes.
Tensor fold_at_once(Reduction reduction, const Tensor& input, AxisSet axes) {
  // A transposed tensor is folded as it lies in memory.
  const Dims order = memory_order(input.layout());
  const DType dtype = is_half(input.dtype()) ? DType::kFloat32 : input.dtype();
  Tensor values = contiguous_as(input.view(input.layout().permuted(order)), dtype);

  // The innermost run is first.
  Shape shape = values.shape();
  for (int end = shape.size(); end > 0; --end) {
    const int inner = element_count(shape.slice(end, shape.size()));
    int length = 1;
    for (; end > 0 && (axes.contains(order[end - 1]) || shape[end - 1] == 1); --end)
      length *= std::exchange(shape[end - 1], 1);
    if (length == 1) continue;
    Tensor folded = Tensor::empty(shape, kernels::accumulator_of(dtype));
    kernels::reduce(reduction, folded.data(), values.data(), values.dtype(), {folded.size() / inner, length, inner});
    values = std::move(folded);
  }

  Dims inverse = order;
  for (int axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
  const Tensor result = values.view(values.layout().permuted(inverse));
  if (values.storage().get() == input.storage().get()) return writable_copy(result, kernels::accumulator_of(dtype));
  return contiguous_as(result, kernels::accumulator_of(dtype));
}

/// Whether fold_at_once copies nothing, and makes little but its result.
bool folds_in_place(const Tensor& input, AxisSet axes) {
  const Dims order = memory_order(input.layout());
  if (is_half(input.dtype()) || !input.layout().permuted(order).is_contiguous()) return false;
  int left = input.size();  // After the first pass.
  for (int place = order.size() - 1; place >= 0; --place) {
    const int size = input.dim(order[place]);
    if (axes.contains(order[place])) {
      left /= size;
    } else if (size > 1 && left < input.size()) {
      break;
    }
  }
  return left <= kBlock || left == element_count(axes.reduce(input.shape(), true));
}

/// Halves the operands until they are a block. The order of operations follows from shapes and strides alone.
class BlockFolder {
 public:
  using Operands = std::array<Tensor, kMostTermOperands>;

  BlockFolder(Reduction reduction, AxisSet axes, const Dims& order, size_t count, Term term)
      : reduction_(reduction), axes_(axes), order_(order), count_(count), term_(term) {}

  [[nodiscard]] Tensor fold(const Operands& operands, const Shape& shape) const {
    double size = 1;  // A broadcast shape may have more elements than any tensor.
    for (const int length : shape) size *= length;
    if (size <= kBlock) {
      return fold_at_once(reduction_, expand(term_(std::span(operands).first(count_)), shape), axes_);
    }
    const Shape kept = axes_.reduce(shape, true);
    const int axis = axis_to_cut(element_count(kept) > kMostPartials ? kept : shape);
    const auto part = [&](int start, int length) {
      Operands parts = operands;
      for (Tensor& operand : std::span(parts).first(count_)) {
        const int own = axis - (shape.size() - operand.rank());
        if (own >= 0 && operand.dim(own) > 1) operand = slice(operand, own, start, length, 1);
      }
      Shape part_shape = shape;
      part_shape[axis] = length;
      return fold(parts, part_shape);
    };
    if (axes_.contains(axis)) {
      const int half = shape[axis] / 2;
      return apply(kCombiners[static_cast<size_t>(reduction_)], part(0, half), part(half, shape[axis] - half));
    }
    Tensor result;
    const int step =
        std::max({static_cast<int>(kBlock / size * shape[axis]), 1,
                  element_count(kept) > kMostPartials ? kMostPartials / (element_count(kept) / shape[axis]) : 1});
    for (int start = 0, length = 0; start < shape[axis]; start += length) {
      length = std::min(step, shape[axis] - start);
      const Tensor folded = part(start, length);
      if (start == 0) result = Tensor::empty(kept, folded.dtype());
      copy_into(slice(result, axis, start, length, 1), folded);
    }
    return result;
  }

 private:
  /// The outermost in memory that has a length.
  [[nodiscard]] int axis_to_cut(const Shape& shape) const {
    return *std::ranges::find_if(order_, [&](int axis) { return shape[axis] > 1; });
  }

  Reduction reduction_;
  AxisSet axes_;
  Dims order_;
  size_t count_;
  Term term_;
};

}  // namespace

Tensor fold(Reduction reduction, const Tensor& input, AxisSet axes) {
  const NoGrad no_grad;
  if (input.size() <= kBlock || folds_in_place(input, axes)) return fold_at_once(reduction, input, axes);
  return fold_term(reduction, std::array<TensorRef, 1>{input}, input.shape(), axes,
                   [](auto operands) { return operands[0]; });
}

Tensor fold_term(Reduction reduction, std::span<const TensorRef> operands, const Shape& shape, AxisSet axes,
                 Term term) {
  const NoGrad no_grad;
  BlockFolder::Operands views;
  Dims order = Dims::iota(shape.size());
  for (size_t i = operands.size(); i-- > 0;) {
    views[i] = widened(operands[i]);
    if (views[i].shape() == shape) order = memory_order(views[i].layout());
  }
  return BlockFolder(reduction, axes, order, operands.size(), term).fold(views, shape);
}

}  // namespace fourlane::ops
