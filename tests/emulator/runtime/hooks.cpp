// Kernels are compiled with sanitizers, but linked with these functions in place of the
// sanitizers' own runtimes. That is how the emulator sees each load and store.
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/access.hpp"
#include "runtime/block.hpp"
#include "runtime/fault.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compiler's and the linker's.

extern "C" const char __ehdr_start[], _end[];

namespace warpfit::emulator {
namespace {

bool within(const void* address, const void* start, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start) <
         bytes;
}

void check_off_stack(const void* address, std::size_t bytes, Access access) {
  // The linker may have picked checked copies of library code that the checks themselves call.
  Thread* self = std::exchange(running_thread, nullptr);
  Allocation& shared = running_kernel.shared;
  if (within(address, shared.start - kSharedWindowBytes / 2, kSharedWindowBytes)) {
    check_within(shared, address, bytes, access);
  } else if (!within(address, running_kernel.call.closure, running_kernel.call.closure_bytes)) {
    check_global(address, bytes, access);
  }
  running_thread = self;
}

[[gnu::always_inline]] inline void check(const void* address, std::size_t bytes, Access access) {
  const Thread* thread = running_thread;
  if (thread == nullptr || within(address, thread->stack, kStackBytes) || bytes == 0) return;
  // The program's image holds constant tables and coverage counters.
  if (within(address, __ehdr_start, _end - __ehdr_start)) return;
  check_off_stack(address, bytes, access);
}

/// How each of UndefinedBehaviorSanitizer's reports begins.
struct SourceLocation {
  const char* file;
  std::uint32_t line;
};

}  // namespace

AtomicWord atomic_update(AtomicWord* address, AtomicWord value,
                         AtomicWord (*combine)(AtomicWord, AtomicWord)) {
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof value != 0) fault("misaligned atomic");
  check_off_stack(address, sizeof value, Access::atomic);
  return std::exchange(*address, combine(*address, value));
}

unsigned atomic_add(unsigned* address, unsigned value) {
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof value != 0) fault("misaligned atomic");
  check_off_stack(address, sizeof value, Access::atomic);
  return std::exchange(*address, *address + value);
}

extern "C" {

#define WARPFIT_ACCESS_HOOKS(bytes)                                               \
  void __tsan_read##bytes(void* address) { check(address, bytes, Access::read); } \
  void __tsan_write##bytes(void* address) { check(address, bytes, Access::write); }
WARPFIT_ACCESS_HOOKS(1)
WARPFIT_ACCESS_HOOKS(2)
WARPFIT_ACCESS_HOOKS(4)
WARPFIT_ACCESS_HOOKS(8)
WARPFIT_ACCESS_HOOKS(16)

void __tsan_read_range(void* address, std::size_t bytes) { check(address, bytes, Access::read); }
void __tsan_write_range(void* address, std::size_t bytes) { check(address, bytes, Access::write); }

void* __tsan_memmove(void* to, const void* from, std::size_t bytes) {
  check(from, bytes, Access::read);
  check(to, bytes, Access::write);
  return std::memmove(to, from, bytes);
}
void* __tsan_memcpy(void* to, const void* from, std::size_t bytes) {
  return __tsan_memmove(to, from, bytes);
}
void* __tsan_memset(void* to, int value, std::size_t bytes) {
  check(to, bytes, Access::write);
  return std::memset(to, value, bytes);
}

void __ubsan_handle_type_mismatch_v1_abort(const SourceLocation* where, void* address) {
  fault("misaligned access to %p at %s:%u", address, where->file, where->line);
}
void __ubsan_handle_out_of_bounds_abort(const SourceLocation* where, std::uintptr_t /*index*/) {
  fault("array index out of bounds at %s:%u", where->file, where->line);
}

// What the launchers' host code needs: virtual classes, local statics and shared pointers.
void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_vptr_update(void** /*slot*/, void* /*table*/) {}
char __tsan_atomic8_load(const char* address, int /*order*/) {
  return __atomic_load_n(address, __ATOMIC_SEQ_CST);
}
long __tsan_atomic64_load(const long* address, int /*order*/) {
  return __atomic_load_n(address, __ATOMIC_SEQ_CST);
}
int __tsan_atomic32_fetch_add(int* address, int value, int /*order*/) {
  return __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
}
int __tsan_atomic32_fetch_sub(int* address, int value, int order) {
  return __tsan_atomic32_fetch_add(address, -value, order);
}

}  // extern "C"

}  // namespace warpfit::emulator

// NOLINTEND(bugprone-reserved-identifier)
