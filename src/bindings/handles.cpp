#include "bindings/handles.h"

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace fourlane::bindings {
namespace {

struct Slot {
  std::optional<Tensor> tensor;
  Ref<Counted> object;
  int next = 0;  ///< In the list of free slots, or among the results of one call.
};

// Pages never move, so the table grows without a copy of itself, which a full heap could not hold.
constexpr unsigned kPageSlots = 256;
using Page = std::array<Slot, kPageSlots>;

// The heap grows at its top alone, so a page that stayed above deleted tensors would keep their room from a larger
// one. The first page is therefore static, and the others go with the last handle.
[[clang::no_destroy]] Page first_page;
[[clang::no_destroy]] std::vector<std::unique_ptr<Page>> later_pages;

[[clang::no_destroy]] Tensor no_tensor;
int first_free = 0;
int last_issued = 0;
int live_count = 0;

[[gnu::always_inline]] Slot& slot_at(unsigned handle) {
  return handle < kPageSlots ? first_page[handle] : (*later_pages[handle / kPageSlots - 1])[handle % kPageSlots];
}

int claim_slot() {
  int handle = first_free;
  if (handle != 0) {
    first_free = slot_at(handle).next;
  } else {
    if ((last_issued + 1) / kPageSlots > later_pages.size()) later_pages.push_back(std::make_unique<Page>());
    handle = ++last_issued;
  }
  ++live_count;
  return handle;
}

}  // namespace

int add_handle(Tensor&& tensor) {
  if (!tensor.defined()) return 0;
  const int handle = claim_slot();
  slot_at(handle).tensor.emplace(std::move(tensor));
  return handle;
}

int add_handle(Ref<Counted> object) {
  const int handle = claim_slot();
  slot_at(handle).object = std::move(object);
  return handle;
}

int add_handles(std::span<Tensor> tensors) {
  int first = 0;
  try {
    for (size_t index = tensors.size(); index > 0; --index) {
      const int handle = add_handle(std::move(tensors[index - 1]));
      slot_at(handle).next = std::exchange(first, handle);
    }
  } catch (...) {
    while (first != 0) release_handle(std::exchange(first, next_handle(first)));
    throw;
  }
  return first;
}

int next_handle(int handle) { return slot_at(handle).next; }

Tensor& tensor_at(int handle) { return handle == 0 ? no_tensor : *slot_at(handle).tensor; }

const Ref<Counted>& object_at(int handle) { return slot_at(handle).object; }

void release_handle(int handle) {
  Slot& slot = slot_at(handle);
  if (slot.tensor) {
    slot.tensor.reset();
  } else {
    slot.object = {};
  }
  slot.next = std::exchange(first_free, handle);
  if (--live_count > 0 || later_pages.empty()) return;
  later_pages = std::vector<std::unique_ptr<Page>>();
  first_free = last_issued = 0;
}

int live_handle_count() { return live_count; }

}  // namespace fourlane::bindings
