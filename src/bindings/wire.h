#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bindings/handles.h"
#include "core/graph.h"

namespace fourlane::bindings {

/// The list that JavaScript wrote at `position` of the argument buffer. Position 0 holds an empty one.
std::span<const double> list_at(int position);
Dims dims_at(int position);
std::vector<TensorRef> tensors_at(int position);

/// How a C++ type crosses the border as one number, a `Type`: `read` takes an argument, `write` gives a result.
/// JavaScript's `undefined` arrives as 0 in an int, and as NaN in a double.
template <typename T>
struct Wire;

template <typename T>
  requires(std::is_integral_v<T> || std::is_enum_v<T>) && (sizeof(T) <= sizeof(int))
struct Wire<T> {
  using Type = int;
  static T read(int value) { return static_cast<T>(value); }
  static int write(T value) { return static_cast<int>(value); }
};

/// An int64_t is a bigint.
template <typename T>
  requires std::same_as<T, double> || std::same_as<T, int64_t>
struct Wire<T> {
  using Type = T;
  static T read(T value) { return value; }
  static T write(T value) { return value; }
};

/// An address above 2 GB is negative in JavaScript, where `viewOf` corrects it.
template <typename T>
struct Wire<T*> {
  using Type = int;
  static int write(T* address) { return static_cast<int>(reinterpret_cast<intptr_t>(address)); }
};

template <>
struct Wire<void> {
  using Type = int;
};

template <typename T>
struct Wire<std::optional<T>> {
  using Type = double;
  static std::optional<T> read(double value) {
    if (value != value) return std::nullopt;
    return Wire<T>::read(static_cast<typename Wire<T>::Type>(value));
  }
};

template <>
struct Wire<Tensor> {
  using Type = int;
  static Tensor& read(int handle) { return tensor_at(handle); }
  static int write(Tensor tensor) { return add_handle(std::move(tensor)); }
};

/// The wrapper has checked that the handle is one of a T.
template <typename T>
struct Wire<Ref<T>> {
  using Type = int;
  static Ref<T> read(int handle) { return Ref<T>(static_cast<T*>(object_at(handle).get())); }
  static int write(const Ref<T>& object) { return add_handle(Ref<Counted>(object.get())); }
};

template <std::derived_from<Counted> T>
struct Wire<T> {
  using Type = int;
  static T& read(int handle) { return static_cast<T&>(*object_at(handle)); }
};

template <>
struct Wire<std::span<const double>> {
  using Type = int;
  static std::span<const double> read(int position) { return list_at(position); }
};

template <>
struct Wire<Dims> {
  using Type = int;
  static Dims read(int position) { return dims_at(position); }
};

template <>
struct Wire<std::span<const TensorRef>> {
  using Type = int;
  static std::vector<TensorRef> read(int position) { return tensors_at(position); }
};

template <>
struct Wire<std::vector<Tensor>> {
  using Type = int;
  static int write(std::vector<Tensor> tensors) { return add_handles(tensors); }
};

}  // namespace fourlane::bindings
