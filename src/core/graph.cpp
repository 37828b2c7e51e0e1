#include "core/graph.h"

#include <algorithm>
#include <array>
#include <utility>

namespace fourlane {
namespace {

bool recording_is_on = true;

template <typename Op>
constexpr Saves saves_of() {
  if constexpr (requires { Op::kSaves; }) return Op::kSaves;
  return Saves::kNothing;
}

template <typename... Ops>
constexpr std::array<Saves, sizeof...(Ops)> saves_of_each(const std::variant<Ops...>* /*ops*/) {
  return {saves_of<Ops>()...};
}

constexpr auto kSavesOfOps = saves_of_each(static_cast<const SavedOp*>(nullptr));

SavedValue describe(const Tensor& tensor, Saves saves, Saves role) {
  SavedValue value{{}, tensor.layout(), tensor.dtype()};
  if (tensor.defined() && (saves == role || saves == Saves::kAll)) {
    value.storage = tensor.storage();
    value.write_count = tensor.storage()->write_count();
  }
  return value;
}

/// Cuts the edges of `node`. An input that only it kept alive joins `orphans`, and so is not destroyed yet.
void cut_edges(Node& node, Ref<Node>& orphans) {
  for (Edge& edge : node.inputs) {
    Ref<Node> input = std::move(edge.node);
    if (!input || input->is_shared()) continue;
    input->next_orphan = std::move(orphans);
    orphans = std::move(input);
  }
}

}  // namespace

Node::~Node() {
  Ref<Node> orphans;
  cut_edges(*this, orphans);
  while (orphans) {
    const Ref<Node> orphan = std::move(orphans);
    orphans = std::move(orphan->next_orphan);
    cut_edges(*orphan, orphans);
  }
}

void Node::release() {
  if (is_leaf()) return;
  op = saved::Freed{};

  inputs.clear();
  output.storage = {};
}

bool grad_enabled() { return recording_is_on; }

void set_grad_enabled(bool enabled) { recording_is_on = enabled; }

bool is_recording(std::span<const TensorRef> inputs) {
  return recording_is_on && std::ranges::any_of(inputs, [](const Tensor& input) { return input.requires_grad(); });
}

bool is_recording(std::initializer_list<TensorRef> inputs) { return is_recording(std::span(inputs)); }

Tensor record(SavedOp&& op, Tensor output, std::span<const TensorRef> inputs) {
  if (!is_recording(inputs) || !is_float(output.dtype())) return output;
  Ref<Node> node(new Node);
  const Saves saves = kSavesOfOps[op.index()];
  node->op = std::move(op);
  node->output = describe(output, saves, Saves::kOutput);
  node->inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    node->inputs.push_back({input.node(), describe(input, saves, Saves::kInputs)});
  }
  output.set_node(std::move(node));
  return output;
}

Tensor record(SavedOp&& op, Tensor output, std::initializer_list<TensorRef> inputs) {
  return record(std::move(op), std::move(output), std::span(inputs));
}

}  // namespace fourlane
