// Members, headers and checksums, wherever the blocks of input happen to end.
#include <gmock/gmock.h>
#include <zlib.h>

#include "table/decoders.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

class Pieces final : public ByteStream {
 public:
  Pieces(std::string_view bytes, std::size_t size) : bytes_(bytes), size_(size) {}

  bool append_to(std::string& out) override {
    out += bytes_.substr(0, size_);
    bytes_.remove_prefix(std::min(size_, bytes_.size()));
    return !bytes_.empty();
  }

 private:
  std::string_view bytes_;
  std::size_t size_;
};

// By zlib, with a name, a comment and an extra field.
std::string member(std::string text, int level) {
  std::string field = "a field";
  auto* bytes = reinterpret_cast<Bytef*>(field.data());
  gz_header header{.extra = bytes, .extra_len = 7, .name = bytes, .comment = bytes};
  std::string packed(text.size() + 1000, 0);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(text.data()),
                  .avail_in = static_cast<uInt>(text.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflateSetHeader(&stream, &header);
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string unpack(std::string_view packed, std::size_t piece) {
  Pieces source(packed, piece);
  const std::unique_ptr<ByteStream> stream = gunzip(source, "f");
  std::string text;
  while (stream->append_to(text)) continue;
  return text;
}

std::string numbers(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += std::to_string(i * 7919L % 10007) + '\n';
  return text;
}

TEST(Gunzip, ReadsEveryMemberInPiecesOfAnySize) {
  const std::string text = numbers(300);
  const std::string packed = member(text, 9) + member("", 6) + member(text, 0) + member("x", 1);
  for (std::size_t piece = 1; piece <= packed.size(); ++piece) {
    ASSERT_EQ(unpack(packed, piece), text + text + "x") << piece;
  }
}

TEST(Gunzip, ReadsMembersThatEndBesideABlockOfOutput) {
  for (const std::size_t size : {(1 << 20) - 1, 1 << 20, (1 << 20) + 1, 3 << 20}) {
    for (const std::string& text : {std::string(size, '0'), numbers(700'000).substr(0, size)}) {
      EXPECT_TRUE(unpack(member(text, 1), 1 << 18) == text) << size;
      EXPECT_TRUE(unpack(member(text, 1) + member("x", 1), 1000) == text + "x") << size;
    }
  }
}

TEST(Gunzip, IgnoresZeroPaddingButNotOtherTrailingBytes) {
  const std::string padded = member("x", 6) + std::string(512, '\0');
  for (const std::size_t piece : {1, 100, 1000}) EXPECT_EQ(unpack(padded, piece), "x");
  EXPECT_THROW(unpack(padded + "trailing text", 100), FileError);
}

TEST(Utf8, EndsAtTheLastCodePoint) {
  EXPECT_EQ(valid_utf8_length("a\xf4\x8f\xbf\xbfz"), 6);
  EXPECT_EQ(valid_utf8_length("a\xc3\xa9\xf4\x90\x80\x80z"), 3);
  EXPECT_EQ(valid_utf8_length("a\xf8\x88\x80\x80\x80z"), 1);
}

TEST(Gunzip, RejectsEveryCutAndEveryChangeToTheData) {
  const std::string text = numbers(300);
  const std::string packed = member(text, 6);
  for (std::size_t at = 1; at < packed.size(); ++at) {
    EXPECT_THROW(unpack(packed.substr(0, at), 100), FileError) << at;
    EXPECT_THROW(unpack(packed + packed.substr(0, at), 100), FileError) << at;
    std::string changed = packed;
    changed[at] ^= 4;
    try {
      EXPECT_EQ(unpack(changed, 100), text) << at;  // As in the name or the date.
    } catch (const FileError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("damaged gzip"));
    }
  }
}

}  // namespace
}  // namespace warpfit::table
