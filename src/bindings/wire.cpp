#include "bindings/wire.h"

#include <algorithm>
#include <array>

#include "bindings/bind.h"

namespace fourlane::bindings {
namespace {

// Each list is its length, then its entries. A double holds any int, so one buffer serves every kind.
constexpr size_t kUsualArguments = 512;
std::array<double, kUsualArguments> usual_arguments;
// Held only during a call with long lists, so that it never pins the top of the heap.
[[clang::no_destroy]] std::vector<double> many_arguments;
double* arguments = usual_arguments.data();

/// The buffer's address, once it has room for `count` values. While it grows, it keeps those that it had.
double* reserve_arguments(int count) {
  std::vector<double> larger(static_cast<size_t>(count) > kUsualArguments ? count : 0);
  std::copy_n(arguments, std::min(larger.size(), std::max(many_arguments.size(), kUsualArguments)), larger.data());
  many_arguments = std::move(larger);
  return arguments = many_arguments.empty() ? usual_arguments.data() : many_arguments.data();
}

}  // namespace

std::span<const double> list_at(int position) {
  if (position == 0) return {};
  return {arguments + position + 1, static_cast<size_t>(arguments[position])};
}

Dims dims_at(int position) {
  Dims dims;
  for (const double value : list_at(position)) dims.push_back(static_cast<int>(value));
  return dims;
}

std::vector<TensorRef> tensors_at(int position) {
  std::vector<TensorRef> tensors;
  for (const double handle : list_at(position)) tensors.emplace_back(tensor_at(static_cast<int>(handle)));
  return tensors;
}

EMSCRIPTEN_BINDINGS(wire) {
  bind("reserveArguments", reserve_arguments);
  bind("nextHandle", next_handle);
}

}  // namespace fourlane::bindings
