#include "cuda/chunk_uploader.hpp"

#include <algorithm>
#include <vector>

#include "base/narrow_rows.hpp"
#include "cuda/copy.hpp"
#include "cuda/placement.hpp"

namespace warpfit::cuda {
namespace {

// Long enough to hide the cost of a chunk's calls, and short enough that the pipeline fills soon.
constexpr Index kChunkBytes = 16 << 20;
// With nothing to gather, longer copies leave the link idle less often.
constexpr Index kDirectChunkBytes = 64 << 20;
constexpr Index kAlignment = 256;

// A dense view at `memory`, with the columns and orientation of `like`.
OutputView dense(const InputView& like, Index rows, std::byte* memory) {
  const bool by_rows = like.layout == Layout::row_major;
  return {.data = memory,
          .rows = rows,
          .cols = like.cols,
          .stride = by_rows ? like.cols : rows,
          .layout = by_rows ? Layout::row_major : Layout::column_major,
          .type = like.type};
}

// The copy engine is slow on short runs, so padded rows and separate columns are gathered first.
bool uploads_directly(const InputView& view) {
  if (view.cols == 0) return false;
  const bool long_runs = view.layout == Layout::row_major
                             ? view.stride == view.cols
                             : view.layout == Layout::column_major || view.cols == 1;
  return long_runs && is_pinned(view);
}

void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "cudaEventRecord");
}

void wait_on_device(cudaStream_t stream, const Event& event) {
  check(cudaStreamWaitEvent(stream, event.get(), 0), "cudaStreamWaitEvent");
}

void wait_on_host(const Event& event) {
  check(cudaEventSynchronize(event.get()), "cudaEventSynchronize");
}

}  // namespace

ChunkUploader::ChunkUploader(const Gpu& gpu, ArgumentArena& arguments, Backend& host)
    : gpu_(gpu), arguments_(arguments), host_(host), slots_{Slot(gpu), Slot(gpu)} {}

void ChunkUploader::read(const Dataset& data, const ChunkWork& work) { feed(data, nullptr, work); }

void ChunkUploader::transform(const InputView& x, const OutputView& y, const ChunkWork& work) {
  feed({x, as_input(y)}, &y, work);
}

DeviceData ChunkUploader::describe(const Dataset& data) {
  return {arguments_.describe(data.x), arguments_.describe(data.y), data.rows(), data.x.type,
          arguments_.describe(data.weights)};
}

void ChunkUploader::feed(const Dataset& data, const OutputView* output, const ChunkWork& work) {
  if (data.x.memory == Memory::device) {
    work({describe(data), 0, true});
    return;
  }
  try {
    stream_from_host(data, output, work);
  } catch (...) {
    discard(cudaStreamSynchronize(copy_stream_.get()));
    throw;
  }
}

void ChunkUploader::stream_from_host(const Dataset& data, const OutputView* output,
                                     const ChunkWork& work) {
  const Index size = value_bytes(data.x.type);
  const bool x_direct = uploads_directly(data.x);
  const bool y_direct = uploads_directly(data.y);
  const bool weights_direct = uploads_directly(data.weights);
  const Index chunk_bytes = gpu_.working_bytes(x_direct ? kDirectChunkBytes : kChunkBytes);
  Index chunk_rows =
      std::max<Index>(1, chunk_bytes / ((data.columns() + data.weights.cols) * size));
  if (chunk_rows > kAlignment) chunk_rows -= chunk_rows % (kAlignment / size);
  chunk_rows = std::min(chunk_rows, data.rows());
  // A slot holds x, then y, then the weights.
  const auto bytes_of = [&](const InputView& view) {
    return divide_up(chunk_rows * view.cols * size, kAlignment) * kAlignment;
  };
  const Index y_offset = bytes_of(data.x);
  const Index weights_offset = y_offset + bytes_of(data.y);
  const Index slot_bytes = weights_offset + bytes_of(data.weights);

  const auto slot_of = [&](Index first) -> Slot& { return slots_[first / chunk_rows % 2]; };
  const auto part = [&](const InputView& view, Index first, Scratch& memory, Index offset) {
    return dense(view, std::min(chunk_rows, data.rows() - first),
                 memory.reserve<std::byte>(slot_bytes) + offset);
  };
  const auto upload = [&](const InputView& view, bool direct, Index first, Index offset) {
    if (view.cols == 0) return;
    const OutputView on_device = part(view, first, slot_of(first).device, offset);
    std::vector<const void*> pointers;
    InputView source = narrow_rows(view, first, on_device.rows, pointers);
    if (!direct) {
      const OutputView pinned = part(view, first, slot_of(first).pinned, offset);
      host_.copy(source, pinned);
      source = as_input(pinned);
    }
    enqueue_copy(source, on_device, copy_stream_.get());
  };
  const auto deliver = [&](Index first) {
    wait_on_host(slot_of(first).consumed);
    const OutputView pinned = part(data.y, first, slot_of(first).pinned, y_offset);
    std::vector<void*> pointers;
    host_.copy(as_input(pinned), narrow_rows(*output, first, pinned.rows, pointers));
  };

  for (Index first = 0; first < data.rows(); first += chunk_rows) {
    host_.workers().poll();
    Slot& slot = slot_of(first);
    const bool last = first + chunk_rows >= data.rows();
    wait_on_host(slot.uploaded);
    wait_on_device(copy_stream_.get(), slot.consumed);
    upload(data.x, x_direct, first, 0);
    if (output == nullptr) upload(data.y, y_direct, first, y_offset);
    upload(data.weights, weights_direct, first, weights_offset);
    record(slot.uploaded, copy_stream_.get());

    wait_on_device(gpu_.stream(), slot.uploaded);
    const InputView x = as_input(part(data.x, first, slot.device, 0));
    const InputView y = as_input(part(data.y, first, slot.device, y_offset));
    const InputView weights = as_input(part(data.weights, first, slot.device, weights_offset));
    work({describe({x, y, weights}), first, last});
    if (output != nullptr)
      enqueue_copy(y, part(data.y, first, slot.pinned, y_offset), gpu_.stream());
    record(slot.consumed, gpu_.stream());

    if (output != nullptr && first > 0) deliver(first - chunk_rows);
    if (output != nullptr && last) deliver(first);
  }
  // The kernels may go on, as they read only the slots.
  if (x_direct || y_direct || weights_direct) wait_on_host(slot_of(data.rows() - 1).uploaded);
}

}  // namespace warpfit::cuda
