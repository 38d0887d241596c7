#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::table {

/// Makes a write to a closed standard stream or a closed pipe fail with an error. Call it before
/// any file is opened.
void guard_standard_streams();

/// Writes to standard output and flushes. If the reader has closed the pipe, the process ends
/// silently on SIGPIPE; any other failure throws FileError.
void write_output(std::string_view text);

/// Writes "warpfit: KIND: MESSAGE" to standard error, as one printable line.
void write_message(std::string_view kind, std::string_view message);

/// Shows each distinct warning at once, and keeps it for the JSON output.
class Warnings {
 public:
  void add(const std::string& message) {
    if (!distinct_messages_.insert(message).second) return;
    write_message("warning", message);
    messages_.push_back(message);
  }
  const std::vector<std::string>& messages() const { return messages_; }

 private:
  std::vector<std::string> messages_;
  std::set<std::string> distinct_messages_;
};

}  // namespace warpfit::table
