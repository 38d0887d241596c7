#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace warpfit::bench {

/// A child process that exchanges lines on its standard input and output. Failures throw
/// std::runtime_error. The destructor kills it.
class Subprocess {
 public:
  explicit Subprocess(std::vector<std::string> command);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  void write_line(const std::string& line) const;
  std::string read_line(double seconds_allowed);

 private:
  pid_t id_ = 0;
  int socket_ = -1;
  std::string unread_;
};

}  // namespace warpfit::bench
