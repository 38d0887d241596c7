#include "table/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "warpfit/error.hpp"

namespace warpfit::table {

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      owned_(path == "-" ? nullptr : std::fopen(path.c_str(), "rb")),
      file_(path == "-" ? stdin : owned_.get()) {
  struct stat status{};
  if (file_ == nullptr || fstat(fileno(file_), &status) != 0) refuse();
  if (S_ISREG(status.st_mode)) {
    start_ = std::ftell(file_);
    if (start_ >= 0 && status.st_size > start_) size_ = status.st_size - start_;
  } else if (S_ISFIFO(status.st_mode)) {
    // With room for a few blocks, the writer need not wait while one is parsed.
    fcntl(fileno(file_), F_SETPIPE_SZ, static_cast<int>(4 * kBlockBytes));
  }
}

void InputFile::rewind(bool last_time) {
  if (!may_rewind_ && !size_) throw std::logic_error(name_ + " is read again after its last pass");
  may_rewind_ = !last_time;
  position_ = 0;
  if (size_ && std::fseek(file_, start_, SEEK_SET) != 0) refuse();
}

bool InputFile::append_to(std::string& out) {
  if (position_ < spool_.size()) {
    position_ += spool_.copy(position_, kBlockBytes, out);
    return true;
  }
  // Every pass sees the same bytes, even if the file grows.
  const std::size_t wanted = size_ ? std::min(kBlockBytes, *size_ - position_) : kBlockBytes;
  const std::size_t before = out.size();
  out.resize(before + wanted);
  const std::size_t count = std::feof(file_) != 0 ? 0 : std::fread(&out[before], 1, wanted, file_);
  if (std::ferror(file_) != 0) refuse();
  out.resize(before + count);
  position_ += count;
  if (size_) {
    if (count < wanted) throw FileError(fmt::format("{} was shortened while it was read", name_));
    return position_ < *size_;
  }
  if (may_rewind_) spool_.append(std::string_view(out).substr(before));
  return count == wanted;
}

void InputFile::refuse() const {
  throw FileError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
}

}  // namespace warpfit::table
