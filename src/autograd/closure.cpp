#include "autograd/closure.h"

#include <utility>
#include <vector>

#include "autograd/walk.h"

namespace fourlane::autograd {
namespace {

/// An edge to `node`, with no value.
Tensor standing_for(const Ref<Node>& node) {
  Tensor tensor({}, node->output.layout, node->output.dtype);
  tensor.set_node(node);
  return tensor;
}

}  // namespace

Closure::~Closure() {
  entry_->next = first_dead;
  first_dead = entry_.release();
}

double Closure::take_dead() {
  const std::unique_ptr<Entry> entry(first_dead);
  if (!entry) return 0;
  first_dead = entry->next;
  return entry->key;
}

Tensor record_custom(const Tensor& output, std::span<const TensorRef> inputs, double key) {
  return record(saved::Custom{Ref<Closure>(new Closure(key))}, output.detached(), inputs);
}

Tensor record_checkpoint(Tensor& output, std::span<const TensorRef> arguments, double horizon, double key) {
  saved::Checkpoint op{Ref<Closure>(new Closure(key))};
  const auto first_inner = static_cast<int64_t>(horizon);
  if (!output.requires_grad() || output.node()->serial < first_inner || output.node()->is_leaf()) return output;

  std::vector<Tensor> inputs(arguments.begin(), arguments.end());
  std::vector<Tensor> saved_values;
  Walk walk;
  walk.begin(output.node(), first_inner);
  for (const Visit& visit : walk.visits) {
    const Node& node = *visit.node;
    // A leaf that the function made and kept is a parameter too.
    if (walk.stops_at(node) || (node.is_leaf() && node.tensor_count > 0)) {
      inputs.push_back(standing_for(visit.node));
      continue;
    }
    for (const Edge& edge : node.inputs) {
      const SavedValue& value = edge.value;
      if (value.storage) saved_values.emplace_back(value.storage, value.layout, value.dtype);
    }
  }
  walk.end();
  output.set_node({});

  // What outlives the inner graph was captured. It is saved, since after a write the function would not repeat itself.
  for (Tensor& value : saved_values) {
    if (std::exchange(value.storage()->is_marked, true)) value = {};
  }
  for (const Tensor& value : saved_values) {
    if (value.defined()) value.storage()->is_marked = false;
  }
  for (const Tensor& value : saved_values) {
    if (value.defined() && value.storage()->is_shared()) inputs.push_back(value);
  }
  output = record(std::move(op), output, std::vector<TensorRef>(inputs.begin(), inputs.end()));
  return output;
}

}  // namespace fourlane::autograd
