#include "subprocess.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include "timing.hpp"

namespace warpfit::bench {

Subprocess::Subprocess(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), command[0]);
  }
  socket_ = ends[0];
}

Subprocess::~Subprocess() {
  close(socket_);
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Subprocess::write_line(const std::string& line) const {
  const std::string text = line + '\n';
  if (send(socket_, text.data(), text.size(), MSG_NOSIGNAL) != std::ssize(text)) {
    throw std::runtime_error("its process ended");
  }
}

std::string Subprocess::read_line(double seconds_allowed) {
  const Stopwatch watch;
  while (unread_.find('\n') == std::string::npos) {
    pollfd ready{socket_, POLLIN, 0};
    const double left = std::max(seconds_allowed - watch.seconds(), 0.0);
    if (poll(&ready, 1, static_cast<int>(left * 1000)) != 1) {
      throw std::runtime_error("out of time");
    }
    std::array<char, 4096> buffer{};
    const ssize_t count = read(socket_, buffer.data(), buffer.size());
    if (count <= 0) throw std::runtime_error("its process ended");
    unread_.append(buffer.data(), static_cast<std::size_t>(count));
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

}  // namespace warpfit::bench
