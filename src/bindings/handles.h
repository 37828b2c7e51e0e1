#pragma once

#include "base/ref.h"

#include <span>
#include "core/tensor.h"

// What JavaScript owns, by number. Handles start at 1; 0 stands for a tensor that was left out.
namespace fourlane::bindings {

int add_handle(Tensor&& tensor);
int add_handle(Ref<Counted> object);

/// Gives a handle to each of these defined tensors, or to none if memory runs out, and returns the first. From each,
/// `next_handle` leads to the next, and at last to 0.
int add_handles(std::span<Tensor> tensors);
int next_handle(int handle);

/// The wrapper forgets a handle when it releases it, so these take only live ones.
Tensor& tensor_at(int handle);
const Ref<Counted>& object_at(int handle);
void release_handle(int handle);

int live_handle_count();

}  // namespace fourlane::bindings
