#pragma once

#include <cstdint>

#include "base/ref.h"
#include "runtime/allocator.h"

namespace fourlane {

/// The bytes that a tensor and its views share.
class Storage final : public Counted {
 public:
  explicit Storage(int64_t bytes) : memory_(bytes) {}

  [[nodiscard]] void* data() const { return memory_.data(); }

  /// Lets `backward` see that a tensor it saved has changed since.
  [[nodiscard]] uint32_t write_count() const { return write_count_; }
  void note_write() { ++write_count_; }

  /// Set on the targets of a write for a moment, to find the sources that share one.
  bool is_marked = false;

 private:
  Allocation memory_;
  uint32_t write_count_ = 0;
};

}  // namespace fourlane
