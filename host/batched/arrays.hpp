// Flat arrays in a backend's memory.
#pragma once

#include <span>

#include "backend/backend.hpp"
#include "warpfit/flat_array.hpp"

namespace warpfit::many {

template <class T>
FlatArray<T> allocate(Backend& backend, Index size) {
  if (size == 0) return {.device = backend.device()};
  return {std::static_pointer_cast<T>(backend.allocate(size * sizeof(T))), size, backend.device()};
}

/// Any values as a column of 4-byte words, which is what a backend copies and checks.
template <class T>
auto words_of(T* values, Index size, Memory memory) {
  using Word = std::conditional_t<std::is_const_v<T>, const float, float>;
  return MatrixView<Word>::column(reinterpret_cast<Word*>(values), size * Index{sizeof(T) / 4},
                                  memory);
}

/// Copies host values into an array, from its place `first` on.
template <class T>
void store(Backend& backend, std::span<const T> values, const FlatArray<T>& to, Index first = 0) {
  const Index size = std::ssize(values);
  if (size == 0) return;
  backend.copy(words_of(values.data(), size, Memory::host),
               words_of(to.data() + first, size, to.memory()));
}

template <class T>
FlatArray<T> upload(Backend& backend, std::span<const T> values) {
  FlatArray<T> array = allocate<T>(backend, std::ssize(values));
  store(backend, values, array);
  return array;
}

/// The same values in the memory of `to`. Only `through`, which is a GPU if either is, can copy.
template <class T>
FlatArray<T> move_to(Backend& to, Backend& through, const FlatArray<T>& array) {
  if (array.size == 0 || array.device == to.device()) return array;
  FlatArray<T> moved = allocate<T>(to, array.size);
  through.copy(words_of(array.data(), array.size, array.memory()),
               words_of(moved.data(), array.size, moved.memory()));
  return moved;
}

}  // namespace warpfit::many
