// What the stand-ins for cuBLAS and cuSOLVER share: handles, and checked matrix operands.
#pragma once

#include <cublas_api.h>

#include <algorithm>
#include <cstdint>

#include "api/call.hpp"
#include "runtime/access.hpp"
#include "runtime/fault.hpp"
#include "runtime/queue.hpp"

namespace warpfit::emulator {

/// Tied to the device that was current at its creation. It starts on the legacy stream.
struct LibraryHandle {
  int device = current_device;
  cudaStream_t stream = nullptr;

  cudaError_t enqueue(const char* name, std::function<void()> run) const {
    if (device != current_device) {
      fault("%s on device %d's handle while device %d is current", name, device, current_device);
    }
    return emulator::enqueue(stream, {name, std::move(run)});
  }
};

template <class Handle>
cudaError_t create_handle(const char* name, Handle** handle) {
  return library_call(name, [&] {
    if (const cudaError_t error = reject_during_capture()) return error;
    *handle = new Handle;
    ++state().live.handles;
    return cudaSuccess;
  });
}

template <class Handle>
cudaError_t destroy_handle(const char* name, Handle* handle) {
  const auto destroy = [&] {
    const cudaError_t error = invalidate_device_captures(handle->device);
    wait_for_device(handle->device);
    delete handle;
    --state().live.handles;
    return error;
  };
  return library_call(name, destroy, CallKind::release);
}

inline cudaError_t set_stream(const char* name, LibraryHandle* handle, cudaStream_t stream) {
  return library_call(name, [&] {
    handle->stream = &usable_stream(stream);
    return cudaSuccess;
  });
}

/// A column-major matrix in device memory, or one triangle of it.
template <class T>
struct Operand {
  T* values;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
  cublasFillMode_t part = CUBLAS_FILL_MODE_FULL;

  bool valid() const {
    return rows >= 0 && columns >= 0 && stride >= std::max<std::int64_t>(rows, 1);
  }

  T& operator()(std::int64_t row, std::int64_t column) const {
    return values[column * stride + row];
  }
  std::int64_t first_row(std::int64_t column) const {
    return part == CUBLAS_FILL_MODE_LOWER ? column : 0;
  }
  std::int64_t end_row(std::int64_t column) const {
    return part == CUBLAS_FILL_MODE_UPPER ? column + 1 : rows;
  }

  void check(Access access) const {
    if (reinterpret_cast<std::uintptr_t>(values) % sizeof(T) != 0) fault("misaligned operand");
    for (std::int64_t column = 0; column < columns && rows > 0; ++column) {
      const std::int64_t first = first_row(column);
      check_global(&(*this)(first, column), (end_row(column) - first) * sizeof(T), access);
    }
  }
};

}  // namespace warpfit::emulator
