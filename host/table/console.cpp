#include "table/console.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "table/progress_bar.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {

void guard_standard_streams() {
  // The next file to be opened would take a closed stream's descriptor. This placeholder has the
  // opposite access mode, so that using the stream still fails.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) >= 0) continue;
    open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // A warning into a closed pipe must not end the run before its files are saved.
  std::signal(SIGPIPE, SIG_IGN);
}

void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    if (errno == EPIPE) {
      std::signal(SIGPIPE, SIG_DFL);
      std::raise(SIGPIPE);
    }
    throw FileError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void write_message(std::string_view kind, std::string_view message) {
  clear_progress();
  std::fputs(fmt::format("warpfit: {}: {}\n", kind, printable(message)).c_str(), stderr);
}

}  // namespace warpfit::table
