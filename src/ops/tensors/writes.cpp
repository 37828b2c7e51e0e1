#include "ops/tensors/writes.h"

#include <vector>

#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

/// `source` in a form that copy_into takes without allocating.
Tensor checked_source(const Tensor& target, const Tensor& source, bool is_overwritten) {
  // As in PyTorch, the source may have extra leading axes of size 1.
  Layout layout = source.layout();
  while (layout.rank() > target.rank() && layout.shape[0] == 1) {
    layout.shape.erase(0);
    layout.strides.erase(0);
  }
  static_cast<void>(layout.broadcast_to(target.shape()));
  check_write(target, source);
  const Tensor values = widened(source.view(layout));
  return is_overwritten ? clone(values) : values;
}

void write(const Tensor& target, const Tensor& values) {
  target.storage()->note_write();
  copy_into(target, values);
}

void mark(std::span<const TensorRef> tensors, bool is_marked) {
  for (const Tensor& tensor : tensors) tensor.storage()->is_marked = is_marked;
}

}  // namespace

void check_write(const Tensor& target, const Tensor& source) {
  if (is_packed(target.dtype()))
    fail(ErrorKind::kDType, "{} tensors are immutable; use to('int8') first", target.dtype());
  if (target.size() > 0 && target.layout().has_repeats()) {
    fail(ErrorKind::kArgument,
         "cannot write to an expanded view or to windows that overlap, whose elements share memory; clone() it first");
  }
  if (is_recording({target, source})) {
    fail(ErrorKind::kGrad,
         "writes are not recorded, and the {} requires grad; build the result with stack, cat or scatter to keep the "
         "gradient, or write inside noGrad() to cut it",
         target.requires_grad() ? "target" : "source");
  }
}

void begin_write(const Tensor& target) {
  check_write(target);
  target.storage()->note_write();
}

void assign(const Tensor& target, const Tensor& source) {
  write(target, checked_source(target, source, source.storage().get() == target.storage().get()));
}

void assign_all(std::span<const TensorRef> targets, std::span<const TensorRef> sources) {
  const Buffer<bool> is_overwritten(std::ssize(sources));
  mark(targets, true);
  for (size_t i = 0; i < sources.size(); ++i) is_overwritten[i] = sources[i].get().storage()->is_marked;
  mark(targets, false);

  std::vector<Tensor> values;
  for (size_t i = 0; i < sources.size(); ++i)
    values.push_back(checked_source(targets[i], sources[i], is_overwritten[i]));
  for (size_t i = 0; i < values.size(); ++i) write(targets[i], values[i]);
}

}  // namespace fourlane::ops
