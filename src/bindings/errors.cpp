#include "bindings/errors.h"

#include <exception>
#include <utility>

#include "base/error.h"
#include "bindings/bind.h"

namespace fourlane::bindings {
namespace {

Error last_error{};
bool has_failed = false;

}  // namespace

int note_failure() {
  try {
    throw;
  } catch (const Error& error) {
    last_error = error;
  } catch (const std::exception&) {
    // The standard library throws here only when a container or `new` finds no room.
    last_error = {ErrorKind::kOutOfMemory, "out of memory"};
  }
  has_failed = true;
  return kFailed;
}

EMSCRIPTEN_BINDINGS(errors) {
  bind("takeFailure", +[] { return std::exchange(has_failed, false); });
  bind("errorKind", +[] { return last_error.kind; });
  bind("errorMessage", +[] { return last_error.message; });
}

}  // namespace fourlane::bindings
