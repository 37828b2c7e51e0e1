// The runtime prints two messages that a working build never reaches. With these in their place, printf is not linked.
#include <__verbose_abort>

void std::__libcpp_verbose_abort(const char* /*format*/, ...) { __builtin_trap(); }

/// Embind's, to name a type that was not registered.
extern "C" int siprintf(char* text, const char* /*format*/, ...) {
  *text = '\0';
  return 0;
}
