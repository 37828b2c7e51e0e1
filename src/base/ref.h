#pragma once

#include <utility>

namespace fourlane {

/// The base of whatever a Ref points to. Counts are not atomic: only the calling thread owns objects.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  [[nodiscard]] bool is_shared() const { return references_ > 1; }

 private:
  template <typename T>
  friend class Ref;
  int references_ = 0;
};

/// Shared ownership of a Counted, one pointer wide.
template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T* object) : object_(object) {
    if (object_ != nullptr) ++object_->references_;
  }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) ++object_->references_;
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr && --object_->references_ == 0) delete object_;
  }

  [[nodiscard]] T* get() const { return static_cast<T*>(object_); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  Counted* object_ = nullptr;  // Held as the base, so that T may be incomplete where a Ref is copied or destroyed.
};

}  // namespace fourlane
