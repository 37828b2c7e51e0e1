#include "bindings/bind.h"

#include <array>

namespace fourlane::bindings {
namespace {

namespace embind = emscripten::internal;

constexpr size_t kMaxTypes = 24;

embind::TYPEID type_named(char letter) {
  if (letter == 'i') return embind::TypeID<int>::get();
  return letter == 'd' ? embind::TypeID<double>::get() : embind::TypeID<int64_t>::get();
}

}  // namespace

void register_function(const char* name, const char* signature, void* invoker, void* function) {
  std::array<embind::TYPEID, kMaxTypes> types{type_named(signature[0])};
  unsigned count = 1;
  for (const char* letter = signature + 2; *letter != '\0'; ++letter) types[count++] = type_named(*letter);
  embind::_embind_register_function(name, count, types.data(), signature,
                                    reinterpret_cast<embind::GenericFunction>(invoker),
                                    reinterpret_cast<embind::GenericFunction>(function), false, false);
}

}  // namespace fourlane::bindings
