#include "table/spool.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

constexpr std::size_t kSpooledInMemory = 8 << 20;

std::string temporary_directory() {
  const char* directory = std::getenv("TMPDIR");
  return directory == nullptr || *directory == '\0' ? "/tmp" : directory;
}

[[noreturn]] void throw_spool_error() {
  const char* cause = std::strerror(errno);
  throw FileError(
      fmt::format("cannot keep a temporary file in {}: {}; set TMPDIR to another directory",
                  temporary_directory(), cause));
}

OpenFile open_nameless_file() {
  std::string path = temporary_directory() + "/warpfit-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) throw_spool_error();
  unlink(path.c_str());
  OpenFile file(fdopen(descriptor, "w+b"));
  if (!file) throw_spool_error();
  return file;
}

}  // namespace

void Spool::append(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ <= kSpooledInMemory) {
    start_ += bytes;
    return;
  }
  if (!rest_) rest_ = open_nameless_file();
  if (std::fwrite(bytes.data(), 1, bytes.size(), rest_.get()) != bytes.size() ||
      std::fflush(rest_.get()) != 0) {
    throw_spool_error();
  }
}

std::size_t Spool::copy(std::size_t offset, std::size_t most, std::string& out) const {
  if (offset < start_.size()) {
    const std::string_view bytes = std::string_view(start_).substr(offset, most);
    out += bytes;
    return bytes.size();
  }
  const std::size_t count = std::min(most, size_ - offset);
  out.resize(out.size() + count);
  if (count > 0 &&
      pread(fileno(rest_.get()), &out[out.size() - count], count,
            static_cast<off_t>(offset - start_.size())) != static_cast<ssize_t>(count)) {
    throw_spool_error();
  }
  return count;
}

}  // namespace warpfit::table
