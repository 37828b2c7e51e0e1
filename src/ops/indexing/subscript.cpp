#include "ops/indexing/subscript.h"

#include <algorithm>
#include <cstdlib>

#include "base/arithmetic.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/selection.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"
#include "ops/tensors/writes.h"

namespace fourlane::ops {
namespace {

using Kind = IndexKind;

bool is_mask(const IndexSpec& spec) { return spec.kind == Kind::kTensor && spec.tensor.dtype() == DType::kBool; }

// How many axes an ellipsis among `specs` stands for.
int unnamed_axes(const Tensor& input, std::span<const IndexSpec> specs) {
  int named = 0;
  int ellipses = 0;
  for (const IndexSpec& spec : specs) {
    if (spec.kind == Kind::kEllipsis) {
      ++ellipses;
    } else if (spec.kind != Kind::kNewAxis) {
      named += is_mask(spec) ? spec.tensor.rank() : 1;
    }
  }
  if (ellipses > 1) fail(ErrorKind::kArgument, "'...' may appear only once");
  if (named > input.rank()) fail(ErrorKind::kShape, "{} indices are too many for shape {}", named, input.shape());
  return input.rank() - named;
}

// As Python's slice.indices.
Tensor sliced(const Tensor& input, int axis, const IndexSpec& range) {
  if (range.step == 0) fail(ErrorKind::kArgument, "a range's step cannot be 0");
  const int size = input.dim(axis);
  const bool ascends = range.step > 0;
  const int low = ascends ? 0 : -1;
  const int high = size + low;
  const auto bound = [&](std::optional<int> given, bool is_low) {
    if (!given) return is_low ? low : high;
    return std::clamp(*given < 0 ? *given + size : *given, low, high);
  };
  const int start = bound(range.start, ascends);
  const int64_t distance = int64_t{bound(range.stop, !ascends)} - start;
  const int64_t count =
      divide_up<int64_t>(std::max<int64_t>(ascends ? distance : -distance, 0), std::abs(int64_t{range.step}));
  return slice(input, axis, count > 0 ? start : 0, static_cast<int>(count), range.step);
}

// What specs come to: a view for the plain ones, and a selection within it for the tensors, if there are any.
class Subscript {
 public:
  Subscript(const Tensor& input, std::span<const IndexSpec> specs) : view(widened(input)) {
    const int unnamed = unnamed_axes(input, specs);
    for (const IndexSpec& spec : specs) {
      if (spec.kind == Kind::kEllipsis) {
        axis_ += unnamed;
      } else if (spec.kind == Kind::kNewAxis) {
        view = unsqueeze(view, axis_++);
      } else if (spec.kind == Kind::kRange) {
        view = sliced(view, axis_++, spec);
      } else if (spec.kind == Kind::kInteger) {
        select(*spec.start);
      } else if (is_mask(spec)) {
        pick_by_mask(spec.tensor);
      } else {
        pick_by_indices(spec.tensor);
      }
    }
    if (!picked_.empty()) bring_picked_axes_together();
  }

  Tensor view;
  Selection selection;

 private:
  void select(int index) {
    const int size = view.dim(axis_);
    if (index < -size || index >= size) {
      fail(ErrorKind::kShape, "index {} is out of range for dim {} of size {}", index, axis_ + dropped_, size);
    }
    view = squeeze(slice(view, axis_, index < 0 ? index + size : index, 1, 1), {axis_});
    ++dropped_;
  }

  void pick_by_indices(const Tensor& indices) {
    const Tensor positions = checked_positions(indices, view.dim(axis_), "index", true);
    if (indices.rank() == 0) {
      select(*positions.data<int>());
    } else {
      pick(positions, 1);
    }
  }

  void pick_by_mask(const Tensor& mask) {
    require_shape(mask, view.shape().slice(axis_, axis_ + mask.rank()), "the mask");
    if (mask.rank() == 0) view = unsqueeze(view, axis_);
    pick(true_positions(mask), std::max(mask.rank(), 1));
  }

  void pick(const Tensor& positions, int axes) {
    Tensor& merged = selection.positions;
    merged =
        merged.defined() ? contiguous(merged * size_between(view.shape(), axis_, axis_ + axes) + positions) : positions;
    for (; axes > 0; --axes) picked_.push_back(axis_++);
  }

  // As in PyTorch and NumPy, picked axes that are apart go first.
  void bring_picked_axes_together() {
    selection.axes = picked_.size();
    if (picked_.back() - picked_[0] < picked_.size()) {
      selection.axis = picked_[0];
    } else {
      view = permute(view, picked_.then(AxisSet::of(picked_, view.rank()).reduce(Dims::iota(view.rank()), false)));
    }
  }

  int axis_ = 0;
  int dropped_ = 0;
  Dims picked_;
};

}  // namespace

Tensor index(const Tensor& input, std::span<const IndexSpec> specs) {
  const Subscript subscript(input, specs);
  if (subscript.selection.positions.defined()) return take(subscript.view, subscript.selection);
  const bool copies = std::ranges::any_of(specs, [](const IndexSpec& spec) { return spec.kind == Kind::kTensor; });
  return copies ? clone(subscript.view) : subscript.view;
}

void set(const Tensor& target, std::span<const IndexSpec> specs, const Tensor& value) {
  const Subscript subscript(target, specs);
  const Selection& selection = subscript.selection;
  const bool picks = selection.positions.defined();
  const Shape shape = picks ? selection.picked_from(subscript.view.shape()) : subscript.view.shape();
  Tensor source = value;
  while (source.rank() > shape.size() && source.dim(0) == 1) source = squeeze(source, {0});
  source = expand(source, shape);
  check_write(target, value);
  if (picks) {
    put_into(subscript.view, selection, source);
    target.storage()->note_write();
  } else {
    assign(subscript.view, source);
  }
}

}  // namespace fourlane::ops
