#include "runtime/fault.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "control.hpp"
#include "runtime/block.hpp"
#include "runtime/timeline.hpp"

namespace warpfit::emulator {
namespace {

void print_stack() {
  std::array<void*, 10> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  Dl_info program{};
  dladdr(frames[0], &program);
  std::ostringstream command;
  command << "addr2line --inlines -e /proc/" << getpid() << "/exe" << std::hex;
  for (int i = 1; i < depth; ++i) {
    // A return address lies just past its call.
    command << ' ' << static_cast<char*>(frames[i]) - static_cast<char*>(program.dli_fbase) - 1;
  }
  command << " | grep -v -e '?' -e /usr/include -e emulator/runtime -e cuda_language >&2";
  [[maybe_unused]] const int status = std::system(command.str().c_str());
}

}  // namespace

void fault(const char* format, ...) {
  running_thread = nullptr;  // The linker may have picked checked copies of library code.
  std::fflush(stdout);
  std::fputs("emulator: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  if (now.in_thread) {
    std::fprintf(stderr, ", in thread %u of block (%u, %u)", now.thread, block_index.x,
                 block_index.y);
  } else if (now.operation != nullptr) {
    std::fprintf(stderr, ", in %s", now.operation->name);
  }
  std::fputc('\n', stderr);
  print_stack();
  _exit(kFaultStatus);
}

}  // namespace warpfit::emulator
