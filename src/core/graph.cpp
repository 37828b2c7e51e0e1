#include "core/graph.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/elementwise_reads.h"

namespace fourlane {
namespace {

bool recording_is_on = true;
int64_t nodes_made = 0;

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

/// What the rule of `op` will read, given which of `inputs` need a gradient.
Reads reads_of(const SavedOp& op, std::span<const TensorRef> inputs) {
  const auto* const apply = std::get_if<saved::Apply>(&op);
  if (apply == nullptr) {
    const Saves saves = kSavesOfOps[op.index()];
    return (saves == Saves::kInputs || saves == Saves::kAll ? kReadsInputs : 0) |
           (saves == Saves::kOutput || saves == Saves::kAll ? kReadsOutput : 0);
  }
  Reads reads = 0;
  for (int operand = 0; operand < std::ssize(inputs); ++operand) {
    if (inputs[operand].get().requires_grad()) reads |= elementwise_reads(apply->op, operand);
  }
  return reads;
}

SavedValue describe(const Tensor& tensor, bool is_saved) {
  SavedValue value{{}, tensor.layout(), tensor.dtype()};
  if (tensor.defined() && is_saved) {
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

int64_t node_count() { return nodes_made; }

Node::Node() : serial(nodes_made++) {}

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

void Node::drop_gradient() { gradient = {}; }

bool grad_enabled() { return recording_is_on; }

void set_grad_enabled(bool enabled) { recording_is_on = enabled; }

bool is_recording(std::span<const TensorRef> inputs) {
  return recording_is_on && std::ranges::any_of(inputs, [](const Tensor& input) { return input.requires_grad(); });
}

bool is_recording(std::initializer_list<TensorRef> inputs) { return is_recording(std::span(inputs)); }

Tensor record(SavedOp&& op, Tensor output, std::span<const TensorRef> inputs) {
  if (!is_recording(inputs) || !is_float(output.dtype())) return output;
  Ref<Node> node(new Node);
  const Reads reads = reads_of(op, inputs);
  node->op = std::move(op);
  node->output = describe(output, (reads & kReadsOutput) != 0);
  node->inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    const bool is_read = (reads & reads_input(static_cast<int>(node->inputs.size()))) != 0;
    // A leaf outlives its graphs, so saving it costs nothing, and lets a checkpoint see any write to a parameter.
    const bool is_leaf = input.requires_grad() && input.node()->is_leaf();
    node->inputs.push_back({input.node(), describe(input, is_read || is_leaf)});
  }
  output.set_node(std::move(node));
  return output;
}

Tensor record(SavedOp&& op, Tensor output, std::initializer_list<TensorRef> inputs) {
  return record(std::move(op), std::move(output), std::span(inputs));
}

}  // namespace fourlane
