#pragma once

#include <cstdio>
#include <type_traits>
#include <utility>

#include "bindings/errors.h"
#include "bindings/wire.h"

// Stands in for src/bindings/bind.h when scripts/border.mjs compiles the bindings. It registers nothing, and prints a
// line for each function and enum instead, with the compiler's own names for types and enumerators.
namespace fourlane::bindings {

template <typename T>
void print_type() {
  std::printf("\t%s", __PRETTY_FUNCTION__);
}

template <auto kValue>
void print_value() {
  std::printf("\t%s", __PRETTY_FUNCTION__);
}

/// Prints the line of T if it is an enum, or an optional one.
template <typename T>
void describe_enum() {
  if constexpr (std::is_enum_v<T>) {
    constexpr int kMostEnumerators = 256;
    std::printf("enum");
    print_type<T>();
    []<int... kCode>(std::integer_sequence<int, kCode...>) {
      (print_value<static_cast<T>(kCode)>(), ...);
    }(std::make_integer_sequence<int, kMostEnumerators>());
    std::printf("\n");
  } else if constexpr (requires { typename T::value_type; }) {
    describe_enum<typename T::value_type>();
  }
}

template <typename Result, typename... Args>
void bind(const char* name, Result (* /*function*/)(Args...)) {
  describe_enum<Result>();
  (describe_enum<Args>(), ...);
  std::printf("%s", name);
  print_type<std::remove_cvref_t<Result>>();
  (print_type<std::remove_cvref_t<Args>>(), ...);
  std::printf("\n");
}

template <typename Enum>
void share_enum() {
  describe_enum<Enum>();
}

}  // namespace fourlane::bindings

#define EMSCRIPTEN_BINDINGS(name) [[gnu::constructor]] static void describe_##name()
