#pragma once

#include <span>
#include <vector>

#include "autograd/traversal.h"

// Whole passes, as js/tensor/traversal.ts drives them, for graphs without callbacks.
namespace fourlane::autograd {

inline void backward(const Tensor& loss) {
  Traversal traversal(loss, {}, false);
  traversal.want_leaves();
  traversal.advance();
  traversal.add_to_leaves();
  traversal.free_graph();
}

inline std::vector<Tensor> gradients(const Tensor& loss, std::span<const TensorRef> inputs) {
  Traversal traversal(loss, {}, false);
  traversal.want(inputs);
  traversal.advance();
  std::vector<Tensor> results = traversal.results(inputs);
  traversal.free_graph();
  return results;
}

}  // namespace fourlane::autograd
