#include "cuda/argument_arena.hpp"

#include "kernels/common/store_words.hpp"

namespace warpfit::cuda {

ArgumentArena::ArgumentArena(const Gpu& gpu) : gpu_(gpu) {
  // Made at once, because nothing may be allocated while a graph is being captured.
  constexpr Index kFirstBytes = 256 << 10;
  grow(gpu.working_bytes(kFirstBytes));
}

DeviceMatrix ArgumentArena::describe(const InputView& view) {
  DeviceMatrix matrix = strided_matrix(view);
  if (view.layout == Layout::column_pointers) {
    matrix.column_pointers = send(std::span(static_cast<const void* const*>(view.column_pointers),
                                            static_cast<std::size_t>(view.cols)));
  }
  return matrix;
}

void* ArgumentArena::send_bytes(std::span<const std::byte> bytes) {
  // Twice this call's need, so that the same call fits in one block next time.
  if (used_ + bytes.size() > capacity_) grow(2 * (used_ + bytes.size()));
  void* table = static_cast<std::byte*>(blocks_.back().get()) + used_;
  used_ += bytes.size();
  check(store_words(gpu_.queue(), bytes, table), "the store_words kernel");
  return table;
}

void ArgumentArena::grow(std::size_t bytes) {
  blocks_.push_back(gpu_.allocate(bytes));
  capacity_ = bytes;
}

}  // namespace warpfit::cuda
