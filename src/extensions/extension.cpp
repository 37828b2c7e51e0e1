// Linked into every extension: its allocator, which is the core's.
#include "extensions/extension.h"

#include <cstddef>
#include <cstdlib>

extern "C" {

[[clang::import_module("scratch"), clang::import_name("allocate")]] void* scratch_allocate(size_t bytes);
[[clang::import_module("scratch"), clang::import_name("release")]] void scratch_release(void* block);

void* malloc(size_t bytes) { return scratch_allocate(bytes); }

void free(void* block) {
  if (block != nullptr) scratch_release(block);
}

}  // extern "C"

void* operator new(size_t bytes) { return malloc(bytes); }
void* operator new[](size_t bytes) { return malloc(bytes); }
void operator delete(void* block) noexcept { free(block); }
void operator delete[](void* block) noexcept { free(block); }
void operator delete(void* block, size_t) noexcept { free(block); }
void operator delete[](void* block, size_t) noexcept { free(block); }
