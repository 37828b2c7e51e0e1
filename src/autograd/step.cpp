#include "autograd/step.h"

#include <array>
#include <variant>

#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {
namespace {

Tensor restore(const SavedValue& saved, const Ref<Node>& node) {
  if (!saved.storage) return {};
  if (saved.storage->write_count() != saved.write_count) {
    fail(ErrorKind::kGrad, "a {} tensor of shape {} was written to after the graph saved it", saved.dtype,
         saved.layout.shape);
  }
  Tensor tensor(saved.storage, saved.layout, saved.dtype);
  if (grad_enabled()) tensor.set_node(node);
  return tensor;
}

/// Undoes a broadcast from `shape`.
Tensor sum_to(const Tensor& gradient, const Shape& shape) {
  if (gradient.shape() == shape) return gradient;
  const int added = gradient.rank() - shape.size();
  Dims axes;
  for (int axis = 0; axis < gradient.rank(); ++axis) {
    if (gradient.dim(axis) != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return ops::reshape(axes.empty() ? gradient : ops::sum(gradient, axes), shape);
}

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const int size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

bool is_view(const Node& node) {
  return std::holds_alternative<saved::Slice>(node.op) || std::holds_alternative<saved::Permute>(node.op) ||
         std::holds_alternative<saved::Diagonal>(node.op) || std::holds_alternative<saved::Reshape>(node.op);
}

/// The other views can be taken of a contiguous tensor alone.
bool suits_any_strides(const Node& view) {
  if (!std::holds_alternative<saved::Reshape>(view.op)) return !std::holds_alternative<saved::Region>(view.op);
  return without_ones(view.output.layout.shape) == without_ones(view.inputs[0].value.layout.shape);
}

/// As ':' makes one.
bool is_whole_slice(const Node& node) {
  const auto* const slice = std::get_if<saved::Slice>(&node.op);
  return slice != nullptr && slice->step == 1 && node.output.layout.shape == node.inputs[0].value.layout.shape;
}

/// Takes of `input` the view that `node` took of its own.
Tensor same_view(const Node& node, const Tensor& input) {
  const Shape& shape = node.output.layout.shape;
  if (const auto* op = std::get_if<saved::Slice>(&node.op)) {
    return ops::slice(input, op->axis, op->start, shape[op->axis], op->step);
  }
  if (const auto* op = std::get_if<saved::Diagonal>(&node.op)) {
    return ops::diagonal(input, op->offset, op->row_axis, op->column_axis);
  }
  if (const auto* op = std::get_if<saved::Permute>(&node.op)) return ops::permute(input, op->order);
  if (const auto* op = std::get_if<saved::Region>(&node.op)) return region_of(input, op->layout);
  return ops::reshape(input, shape);
}

Tensor& exclusive_total(Visit& visit) {
  const SavedValue& output = visit.node->output;
  if (!visit.gradient.defined()) visit.gradient = ops::zeros(output.layout.shape, traits(output.dtype).compute);
  make_exclusive(visit.gradient);
  return visit.gradient;
}

}  // namespace

Tensor region_of(const Tensor& whole, Layout layout) {
  layout.offset += whole.layout().offset;
  return whole.view(layout);
}

void refuse_create_graph(const char* what) {
  if (grad_enabled()) fail(ErrorKind::kGrad, "createGraph: the gradient of {} cannot be differentiated", what);
}

void make_exclusive(Tensor& tensor) {
  if (tensor.storage()->is_shared() || !tensor.is_contiguous()) tensor = ops::clone(tensor);
}

Tensor Step::input(int index) const { return restore(node_.inputs[index].value, node_.inputs[index].node); }

Tensor Step::output() const { return restore(node_.output, Ref<Node>(&node_)); }

bool Step::needs(int index) const { return node_.inputs[index].node && visit_of(index).is_needed(); }

void Step::give_rows(int index, int first, const Tensor& gradient) const {
  if (!needs(index)) return;
  const Tensor part = ops::narrow(total_of(index), -2, first, gradient.dim(-2));
  ops::copy_into(part, part + sum_to(gradient, part.shape()));
}

void Step::give(int index, const Tensor& gradient) const {
  if (!needs(index)) return;
  Visit& visit = visit_of(index);
  const Tensor part = ops::to(sum_to(gradient, input_shape(index)), traits(visit.node->output.dtype).compute);
  visit.gradient = visit.gradient.defined() ? visit.gradient + part : part;
}

void Step::give_through_view() const {
  if (is_whole_slice(node_)) {
    give(0, grad);
    return;
  }
  // A view that is taken anew for each part would get a gradient of its full size each time, so it is passed over.
  std::array<const Node*, 2 * size_t{kMaxRank}> views{&node_};
  size_t count = 1;
  Visit* owner = &visit_of(0);
  while (count < views.size() && suits_any_strides(*views[count - 1]) && !owner->is_wanted && is_view(*owner->node)) {
    views[count++] = owner->node.get();
    owner = &first_input_of(*owner->node);
  }
  const bool is_first = !owner->gradient.defined();
  Tensor& total = exclusive_total(*owner);
  Tensor part = total.detached();
  while (count > 0) part = same_view(*views[--count], part);
  ops::copy_into(part, is_first ? grad : part + grad.detached());
  Layout layout = part.layout();
  layout.offset -= total.layout().offset;
  total = record(saved::AddToRegion{layout}, total.detached(), {total, grad});
}

const Tensor& Step::total_of(int index) const {
  refuse_create_graph("an op");
  return recorded_total_of(index);
}

Tensor& Step::recorded_total_of(int index) const {
  Visit* owner = &visit_of(index);
  while (!owner->is_wanted && is_whole_slice(*owner->node)) owner = &first_input_of(*owner->node);
  return exclusive_total(*owner);
}

}  // namespace fourlane::autograd
