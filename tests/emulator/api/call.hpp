// What every emulated API call does first: lock, count, and fail if it is meant to.
#pragma once

#include <driver_types.h>

#include <mutex>

#include "runtime/machine.hpp"

namespace warpfit::emulator {

enum class CallKind {
  ordinary,  ///< Has no effect when it fails.
  wait,      ///< Waits even when it fails, as a wait that reports an earlier error does.
  release,   ///< Releases even in a poisoned process, and is never picked to fail.
};

/// Counts the call, and returns the error that the machine or the test has in store for it.
cudaError_t admit(const char* name, CallKind kind);

/// A call of any of the three libraries. `body` returns its own error.
template <class Body>
cudaError_t library_call(const char* name, Body body, CallKind kind = CallKind::ordinary) {
  const std::scoped_lock lock(state().mutex);
  const cudaError_t imposed = admit(name, kind);
  if (imposed == cudaSuccess) return body();
  if (kind != CallKind::ordinary && state().machine.driver) body();
  return imposed;
}

/// A call of the CUDA runtime, whose errors cudaGetLastError remembers.
template <class Body>
cudaError_t runtime_call(const char* name, Body body, CallKind kind = CallKind::ordinary) {
  const cudaError_t error = library_call(name, body, kind);
  if (error != cudaSuccess) last_error = error;
  return error;
}

}  // namespace warpfit::emulator
