#pragma once

#include <memory>
#include <span>

#include "core/graph.h"
#include "core/tensor.h"

// Nodes that stand for a function of the caller's.
namespace fourlane::autograd {

/// The key, above 0, under which the caller holds a function.
class Closure final : public Counted {
 public:
  explicit Closure(double key) : entry_(new Entry{key}) {}
  ~Closure() override;

  [[nodiscard]] double key() const { return entry_->key; }

  /// The key of one that has been destroyed, once; or 0.
  static double take_dead();

 private:
  /// Made early, since a destructor must not allocate.
  struct Entry {
    double key;
    Entry* next = nullptr;
  };

  static inline Entry* first_dead = nullptr;
  std::unique_ptr<Entry> entry_;
};

// If these record nothing, the key is dead at once.

/// `output` as the result of one node on `inputs`, whatever graph it had.
Tensor record_custom(const Tensor& output, std::span<const TensorRef> inputs, double key);

/// Replaces that part of the graph of `output` which was made since node_count() was `horizon`, by one node.
Tensor record_checkpoint(Tensor& output, std::span<const TensorRef> arguments, double horizon, double key);

}  // namespace fourlane::autograd
