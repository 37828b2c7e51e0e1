#include "autograd/leaf.h"

#include "core/graph.h"

namespace fourlane::autograd {

void set_requires_grad(Tensor& tensor, bool requires_grad) {
  if (tensor.requires_grad() == requires_grad) return;
  if (is_recorded(tensor)) fail(ErrorKind::kGrad, "it can be turned off on a leaf only; use detach()");
  if (!is_float(tensor.dtype())) fail(ErrorKind::kDType, "only a float tensor has a gradient, not {}", tensor.dtype());
  const Ref<Node> leaf(requires_grad ? new Node : nullptr);
  if (leaf) leaf->output = {{}, tensor.layout(), tensor.dtype()};
  tensor.set_node(leaf);
}

bool is_recorded(const Tensor& tensor) { return tensor.requires_grad() && !tensor.node()->is_leaf(); }

Tensor gradient_of(const Tensor& tensor) { return tensor.requires_grad() ? tensor.node()->gradient : Tensor(); }

void zero_grad(const Tensor& tensor) {
  if (tensor.requires_grad()) tensor.node()->gradient = {};
}

}  // namespace fourlane::autograd
