#include "table/decoders.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// Unpacking is serial and the slowest step, so the threads hand it on less often.
constexpr std::size_t kUnpackedBytes = 4 * kBlockBytes;

// On ISA-L, which unpacks over twice as fast as zlib.
class Gunzip final : public ByteStream {
 public:
  Gunzip(ByteStream& source, std::string file) : source_(source), file_(std::move(file)) {
    isal_inflate_init(&stream_);
  }

  bool append_to(std::string& out) override {
    out.resize(out.size() + kUnpackedBytes);
    stream_.next_out = reinterpret_cast<std::uint8_t*>(&out[out.size() - kUnpackedBytes]);
    stream_.avail_out = kUnpackedBytes;
    while (stream_.avail_out > 0 && (inside_member_ || has_next_member())) {
      if (!inside_member_) start_member();
      const int status = isal_inflate(&stream_);
      if (status == ISAL_INCORRECT_CHECKSUM) refuse("its checksum is wrong");
      if (status != ISAL_DECOMP_OK) refuse("its data is not valid");
      inside_member_ = stream_.block_state != ISAL_BLOCK_FINISH;
      if (inside_member_ && stream_.avail_out > 0) need_input();
    }
    out.erase(out.size() - stream_.avail_out);
    return stream_.avail_out == 0;
  }

 private:
  // isal_inflate could read the header, but loses its flags if it spans two blocks.
  void start_member() {
    isal_inflate_reset(&stream_);
    isal_gzip_header header{};
    int status = ISAL_END_INPUT;
    while ((status = isal_read_gzip_header(&stream_, &header)) == ISAL_END_INPUT) need_input();
    if (status != ISAL_DECOMP_OK) refuse("a header is not valid");
    stream_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

  // Tapes and block devices pad a file with zeros, which no member starts with.
  bool has_next_member() {
    for (; has_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
    return has_input();
  }

  bool has_input() {
    while (stream_.avail_in == 0 && more_follows_) {
      input_.clear();
      more_follows_ = source_.append_to(input_);
      stream_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
      stream_.avail_in = static_cast<std::uint32_t>(input_.size());
    }
    return stream_.avail_in > 0;
  }

  void need_input() {
    if (!has_input()) refuse("it is cut short");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw FileError(fmt::format("{} is a damaged gzip file: {}", file_, cause));
  }

  ByteStream& source_;
  std::string file_;
  std::string input_;
  inflate_state stream_{};
  bool more_follows_ = true;
  bool inside_member_ = false;
};

class Converter {
 public:
  explicit Converter(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw InvalidArgument(
          fmt::format("--encoding {} is not known; 'iconv -l' lists the names", quote(encoding)));
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  // Moves what it can from `bytes` to `out`, and returns iconv's errno, or 0. Null bytes flush a
  // character that is held for its accent.
  int convert(std::string_view& bytes, std::string& out) {
    std::size_t left = bytes.size();
    std::size_t room = 4 * left + 16;
    out.resize(out.size() + room);
    char* from = const_cast<char*>(bytes.data());
    char* to = &out[out.size() - room];
    const bool failed = iconv(handle_, &from, &left, &to, &room) == static_cast<std::size_t>(-1);
    const int error = failed ? errno : 0;
    out.resize(out.size() - room);
    bytes.remove_prefix(bytes.size() - left);
    return error;
  }

 private:
  iconv_t handle_;
};

class ToUtf8 final : public ByteStream {
 public:
  ToUtf8(ByteStream& source, const std::string& encoding) : source_(source), converter_(encoding) {}

  bool append_to(std::string& out) override {
    const bool more_follows = source_.append_to(input_);
    std::string_view left = input_;
    int error = E2BIG;
    while (error == E2BIG) error = converter_.convert(left, out);
    input_.erase(0, input_.size() - left.size());
    if (more_follows && error != EILSEQ) return true;
    std::string_view flush;
    converter_.convert(flush, out);
    if (error != 0) out += '\xff';
    return false;
  }

 private:
  ByteStream& source_;
  Converter converter_;
  std::string input_;
};

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

// The offset of the first code point above U+10FFFF, which glibc's iconv accepts, or else the size.
std::size_t find_out_of_range_code(std::string_view bytes) {
  std::size_t offset = 0;
  while (offset < bytes.size() && bytes.substr(offset, 2) < "\xf4\x90") ++offset;
  return offset;
}

}  // namespace

std::unique_ptr<ByteStream> gunzip(ByteStream& source, const std::string& file) {
  return std::make_unique<Gunzip>(source, file);
}

std::unique_ptr<ByteStream> to_utf8(ByteStream& source, const std::string& encoding) {
  return std::make_unique<ToUtf8>(source, encoding);
}

// iconv is slower than parsing, so it sees only the runs of bytes that are not ASCII.
std::size_t valid_utf8_length(std::string_view text) {
  if (is_ascii(text)) return text.size();
  Converter converter("UTF-8");
  std::string unused;
  constexpr std::size_t kStride = 32;
  for (std::size_t start = 0; start < text.size();) {
    if (text.size() - start >= kStride && is_ascii({&text[start], kStride})) {
      start += kStride;
      continue;
    }
    while (start < text.size() && is_ascii({&text[start], 1})) ++start;
    std::size_t end = start;
    while (end < text.size() && !is_ascii({&text[end], 1})) ++end;
    std::string_view run = text.substr(start, end - start);
    const std::size_t in_range_length = find_out_of_range_code(run);
    if (in_range_length < run.size()) {
      end = start + in_range_length;
      text = text.substr(0, end);
      run = run.substr(0, in_range_length);
    }
    unused.clear();
    if (converter.convert(run, unused) != 0) return end - run.size();
    start = end;
  }
  return text.size();
}

}  // namespace warpfit::table
