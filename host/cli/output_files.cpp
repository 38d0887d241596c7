#include "output_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "table/text.hpp"
#include "warpfit/error.hpp"
#include "warpfit/save_file.hpp"

namespace warpfit::table {
namespace {

namespace fs = std::filesystem;

std::atomic<int> deferred_signal = 0;

// A handler rather than a mask, which would not stop a signal from reaching another thread.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
      handlers_[i] = std::signal(kSignals[i], [](int signal) { deferred_signal = signal; });
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], handlers_[i]);
    if (const int signal = deferred_signal.exchange(0); signal != 0) std::raise(signal);
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  std::array<void (*)(int), kSignals.size()> handlers_{};
};

// A pipe or a device is written into, not replaced, and may block for ever.
bool is_replaced(const std::string& path) {
  std::error_code ignored;
  return !fs::is_other(path, ignored);
}

// Whether another process reads standard output, and so may stop reading or block it.
bool has_output_reader() {
  struct stat status{};
  return isatty(STDOUT_FILENO) != 0 || (fstat(STDOUT_FILENO, &status) == 0 &&
                                        (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::exists(a, ignored) ? fs::equivalent(a, b, ignored)
                                : fs::weakly_canonical(fs::absolute(a), ignored) ==
                                      fs::weakly_canonical(fs::absolute(b), ignored);
}

void check_writable(const char* flag, const std::string& path) {
  std::error_code ignored;
  if (path.empty() || path == "-" || fs::is_directory(path, ignored)) {
    throw InvalidArgument(fmt::format("{} takes a file's name, not {}", flag, quote(path)));
  }
  if (!fs::is_directory(fs::absolute(path).parent_path(), ignored)) {
    throw FileError(fmt::format("cannot write '{}': its directory does not exist", path));
  }
}

}  // namespace

void check_output_paths(const std::vector<OutputPath>& outputs,
                        const std::vector<std::string>& inputs) {
  std::vector<std::pair<std::string, std::string>> taken;  // Each path, and what it is.
  for (const std::string& input : inputs) {
    if (!input.empty()) taken.emplace_back(input == "-" ? "/dev/stdin" : input, "the input file");
  }
  for (const auto& [flag, path] : outputs) {
    if (!path) continue;
    check_writable(flag, *path);
    for (const auto& [other, role] : taken) {
      if (is_replaced(*path) && same_file(*path, other)) {
        throw InvalidArgument(fmt::format("{} {} would overwrite {}", flag, *path, role));
      }
    }
    taken.emplace_back(*path, fmt::format("the file of {}", flag));
  }
}

void save_and_print(const std::vector<OutputFile>& files, const std::function<void()>& print) {
  std::vector<FileContents> streams;
  std::vector<FileContents> regular_files;
  for (const auto& [path, bytes] : files) {
    (is_replaced(path) ? regular_files : streams).push_back({path, bytes});
  }
  save_files(streams);
  // Output into a file is part of the transaction: if its disk is full, older files stay.
  const bool prints_last = regular_files.empty() || has_output_reader();
  {
    const DeferredSignals deferred;
    save_files(regular_files, prints_last ? nullptr : print);
  }
  if (prints_last) print();
}

}  // namespace warpfit::table
