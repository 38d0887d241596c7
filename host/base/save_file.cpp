#include "warpfit/save_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <list>
#include <random>
#include <system_error>
#include <utility>

#include "warpfit/error.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

class File {
 public:
  File(const fs::path& path, int flags, mode_t mode = 0)
      : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, mode)) {
    require(descriptor_ >= 0);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      require(written >= 0 || errno == EINTR);
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  // Network file systems report a full disk only here.
  void close() { require(::close(std::exchange(descriptor_, -1)) == 0); }

 private:
  int descriptor_;
};

// Stops at a link in /proc, such as the one behind /dev/stdout: that is an open file, not a name.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) {
    const fs::path directory = fs::canonical(path.parent_path());
    if (directory.string().starts_with("/proc/")) break;
    path = directory / fs::read_symlink(path);
  }
  return path;
}

// Best effort: some file systems cannot sync a directory, and the file is already in place.
void sync_directory(const fs::path& directory) {
  const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

fs::path make_temporary_path(const fs::path& directory) {
  std::random_device random;
  return directory / fmt::format(".warpfit-{:08x}{:08x}.tmp", random(), random());
}

// One file of a transaction. A regular file is staged in its directory and then renamed into place;
// a pipe or a device is written directly. The destructor removes the temporary files.
class PendingFile {
 public:
  explicit PendingFile(const FileContents& contents) : contents_(contents) {}
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() {
    if (!staged_path_.empty()) ::unlink(staged_path_.c_str());
    if (!backup_path_.empty()) ::unlink(backup_path_.c_str());
  }

  // Runs one step, and reports its failure as a FileError that names the path.
  void run_step(void (PendingFile::*step)()) {
    try {
      (this->*step)();
    } catch (const std::system_error& error) {
      throw FileError(
          fmt::format("cannot write '{}': {}", contents_.path.string(), error.code().message()));
    }
  }

  void stage() {
    struct stat old{};
    existed_ = ::stat(contents_.path.c_str(), &old) == 0;
    require(existed_ || errno == ENOENT);  // Also rejects a loop of links.
    target_ = follow_links(fs::absolute(contents_.path));
    is_stream_ = existed_ && (!S_ISREG(old.st_mode) || fs::is_symlink(target_));
    if (is_stream_) return;

    if (existed_) require(::access(target_.c_str(), W_OK) == 0);
    const fs::path path = make_temporary_path(target_.parent_path());
    File file(path, O_WRONLY | O_CREAT | O_EXCL, existed_ ? 0600 : 0666);
    staged_path_ = path;
    if (existed_) {
      // Only root may give a file away. The old group's rights must not pass to another group.
      const bool same_group = ::fchown(file.descriptor(), old.st_uid, old.st_gid) == 0 ||
                              ::fchown(file.descriptor(), ::geteuid(), old.st_gid) == 0;
      require(::fchmod(file.descriptor(), old.st_mode & (same_group ? 0777 : 0707)) == 0);
    }
    file.write(contents_.bytes);
    require(::fsync(file.descriptor()) == 0);
    file.close();
  }

  void write_stream() {
    if (!is_stream_) return;
    File stream(target_, O_WRONLY | O_APPEND);
    stream.write(contents_.bytes);
    stream.close();
  }

  // Keeps a hard link to the old file for `roll_back`, where the file system has hard links.
  void back_up() {
    if (is_stream_ || !existed_) return;
    const fs::path path = make_temporary_path(target_.parent_path());
    if (::link(target_.c_str(), path.c_str()) == 0) backup_path_ = path;
  }

  void commit() {
    if (is_stream_) return;
    fs::rename(staged_path_, target_);
    staged_path_.clear();
    committed_ = true;
    sync_directory(target_.parent_path());
  }

  void roll_back() const {
    if (!committed_) return;
    std::error_code ignored;
    if (existed_) {
      fs::rename(backup_path_, target_, ignored);
    } else {
      fs::remove(target_, ignored);
    }
  }

 private:
  const FileContents& contents_;
  fs::path target_;
  fs::path staged_path_;
  fs::path backup_path_;
  bool existed_ = false;
  bool is_stream_ = false;
  bool committed_ = false;
};

}  // namespace

void save_files(std::span<const FileContents> files, const std::function<void()>& before_commit) {
  std::list<PendingFile> pending_files(files.begin(), files.end());
  for (PendingFile& file : pending_files) file.run_step(&PendingFile::stage);
  if (before_commit) before_commit();
  for (PendingFile& file : pending_files) file.run_step(&PendingFile::write_stream);
  try {
    for (PendingFile& file : pending_files) {
      if (&file != &pending_files.back()) file.run_step(&PendingFile::back_up);
      file.run_step(&PendingFile::commit);
    }
  } catch (...) {
    for (const PendingFile& file : pending_files) file.roll_back();
    throw;
  }
}

void save_file(const fs::path& path, std::string_view bytes) {
  const FileContents file{path, bytes};
  save_files({&file, 1});
}

}  // namespace warpfit
