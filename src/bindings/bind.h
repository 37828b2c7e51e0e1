#pragma once

#include <emscripten/bind.h>

#include <type_traits>

#include "bindings/errors.h"
#include "bindings/wire.h"

// Registration with Embind. Its `function` would need a guarded wrapper per op; `bind` hands it a guarded invoker
// per signature instead, and the op itself as the pointer that the invoker calls.
namespace fourlane::bindings {

template <typename T>
using WireOf = Wire<std::remove_cvref_t<T>>;

/// No exception may leave WebAssembly, since that would leak the stack that it had used.
template <typename Result, typename... Args>
typename WireOf<Result>::Type guarded(Result (*function)(Args...), typename WireOf<Args>::Type... args) {
  try {
    if constexpr (std::is_void_v<Result>) {
      function(WireOf<Args>::read(args)...);
      return 0;
    } else {
      return WireOf<Result>::write(function(WireOf<Args>::read(args)...));
    }
  } catch (...) {
    return note_failure();
  }
}

template <typename T>
inline constexpr char kLetter = std::is_same_v<typename WireOf<T>::Type, int>      ? 'i'
                                : std::is_same_v<typename WireOf<T>::Type, double> ? 'd'
                                                                                   : 'j';

/// The invoker's type in Emscripten's notation: its result, the function pointer, then the arguments.
template <char kResult, char... kArgs>
inline constexpr char kSignature[] = {kResult, 'i', kArgs..., '\0'};

void register_function(const char* name, const char* signature, void* invoker, void* function);

/// Lets TypeScript call `function` by `name`. Every parameter and the result need a Wire. A lambda takes a `+`.
/// `npm run border` then writes its TypeScript signature.
template <typename Result, typename... Args>
[[gnu::always_inline]] inline void bind(const char* name, Result (*function)(Args...)) {
  register_function(name, kSignature<kLetter<Result>, kLetter<Args>...>,
                    reinterpret_cast<void*>(guarded<Result, Args...>), reinterpret_cast<void*>(function));
}

/// Gives TypeScript an enum that no signature names, such as one inside a list. Only scripts/border.mjs acts on it.
template <typename Enum>
void share_enum() {}

}  // namespace fourlane::bindings
