#pragma once

#include "autograd/step.h"
#include "core/saved.h"

// The gradient rules, one for each op of core/saved.h. Each passes the gradient of a node's output on to its inputs.
//
// A rule runs with grad_enabled() false, unless its result is to be differentiated again (createGraph). Then the
// tensors of its Step carry their nodes, and it must compute in recorded ops alone: no kernel, no Tensor::view, no
// write. A rule that cannot do so calls refuse_create_graph().
namespace fourlane::autograd {

// These have no inputs.
inline void pass_back(const saved::Leaf& /*op*/, const Step& /*step*/) {}
inline void pass_back(const saved::Freed& /*op*/, const Step& /*step*/) {}
inline void pass_back(const saved::Constant& /*op*/, const Step& /*step*/) {}

// A traversal pauses at these.
inline void pass_back(const saved::Custom& /*op*/, const Step& /*step*/) {}
inline void pass_back(const saved::Checkpoint& /*op*/, const Step& /*step*/) {}

void pass_back(const saved::Identity& op, const Step& step);
void pass_back(const saved::Reshape& op, const Step& step);
void pass_back(const saved::Permute& op, const Step& step);
void pass_back(const saved::Slice& op, const Step& step);
void pass_back(const saved::Diagonal& op, const Step& step);
void pass_back(const saved::Region& op, const Step& step);
void pass_back(const saved::AddToRegion& op, const Step& step);
void pass_back(const saved::Cat& op, const Step& step);
void pass_back(const saved::Take& op, const Step& step);
void pass_back(const saved::Put& op, const Step& step);
void pass_back(const saved::Resample& op, const Step& step);
void pass_back(const saved::Sum& op, const Step& step);
void pass_back(const saved::Prod& op, const Step& step);
void pass_back(const saved::Extreme& op, const Step& step);
void pass_back(const saved::Cumsum& op, const Step& step);
void pass_back(const saved::Cumprod& op, const Step& step);
void pass_back(const saved::Softmax& op, const Step& step);
void pass_back(const saved::LogSoftmax& op, const Step& step);
void pass_back(const saved::Matmul& op, const Step& step);
void pass_back(const saved::Linear& op, const Step& step);
void pass_back(const saved::OpaqueLinear& op, const Step& step);
void pass_back(const saved::LayerNorm& op, const Step& step);
void pass_back(const saved::Rope& op, const Step& step);

// These have files of their own.
void pass_back(const saved::Apply& op, const Step& step);
void pass_back(const saved::Cdist& op, const Step& step);
void pass_back(const saved::Conv2d& op, const Step& step);
void pass_back(const saved::Attention& op, const Step& step);

}  // namespace fourlane::autograd
