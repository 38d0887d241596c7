#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <limits>
#include <random>

#include "support/paths.hpp"
#include "support/temporary_directory.hpp"
#include "warpfit/error.hpp"
#include "warpfit/linear_model.hpp"

namespace warpfit::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class ModelFile : public ::testing::Test, protected TemporaryDirectory {
 protected:
  // What version-1.model holds.
  LinearModel model{.features = 2,
                    .targets = 2,
                    .intercepts = {0.1, -2},
                    .coefficients = {0.1 + 0.2, 0, std::numeric_limits<double>::denorm_min(),
                                     std::numeric_limits<double>::lowest()},
                    .feature_names = {"面积", "caf\xe9"},
                    .target_names = {"price", "rent \"net\""}};
  const fs::path file = path() / "model";

  std::string saved() const {
    save_model(model, file);
    return read(file);
  }

  // A change that keeps the checksum right, as another writer might make.
  std::string rewritten(const std::string& from, const std::string& to) const {
    std::string text = saved();
    text.replace(text.find(from), from.size(), to);
    text.erase(text.find("  \"crc32\""));
    char trailer[32];
    std::snprintf(trailer, sizeof(trailer), "  \"crc32\": \"%08lx\"\n}\n",
                  crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
    return text + trailer;
  }

  void expect_rejected(const std::string& text, const std::string& word) const {
    write(file, text);
    EXPECT_THAT([&] { load_model(file); }, ThrowsMessage<FileError>(HasSubstr(word))) << text;
  }
};

// Never change that file: models that users saved must open for ever.
TEST_F(ModelFile, OpensVersion1) {
  EXPECT_EQ(load_model(source_path("tests/unit/data/version-1.model")), model);
}

TEST_F(ModelFile, KeepsEveryBit) {
  model = {.features = 5000,
           .targets = 1,
           .has_intercept = false,
           .intercepts = {0},
           .coefficients = {-0.0, 1e22, 0x1p63, 0x1p-1022}};
  std::mt19937_64 random(1);
  while (std::ssize(model.coefficients) < model.features) {
    const auto value = std::bit_cast<double>(random());
    if (std::isfinite(value)) model.coefficients.push_back(value);
  }
  save_model(model, file);
  const LinearModel loaded = load_model(file);
  EXPECT_EQ(loaded, model);
  EXPECT_TRUE(std::signbit(loaded.coefficients[0]));
}

TEST_F(ModelFile, KeepsAnyName) {
  model.feature_names = {"", "a\0\n\r\"\\\x1b"s};
  model.target_names = {"\xff\xed\xa0\x80", "  \"crc32\": \"00000000\"\n}\n"};
  save_model(model, file);
  EXPECT_EQ(load_model(file), model);
}

TEST_F(ModelFile, DetectsEveryCutAndEveryChangedByte) {
  const std::string text = saved();
  for (std::size_t i = 0; i < text.size(); ++i) {
    expect_rejected(text.substr(0, i), "damaged");
    std::string changed = text;
    changed[i] = static_cast<char>(changed[i] ^ 1);
    const bool newer = changed.find("\"version\": 3") != std::string::npos;
    expect_rejected(changed, newer ? "newer warpfit" : "damaged");
  }
  expect_rejected(text + "\n", "damaged");
}

TEST_F(ModelFile, RejectsWhatItDoesNotUnderstand) {
  expect_rejected(rewritten("\"version\": 2", "\"version\": 3"), "newer warpfit");
  expect_rejected(rewritten("linear", "mlp"), "kind \"mlp\"");
  for (const char* count : {"3", "-2", "2.5", "null", "9223372036854775810"}) {
    expect_rejected(rewritten("\"features\": 2", "\"features\": "s + count), "damaged");
  }
  expect_rejected(rewritten("-2.0", "null"), "damaged");
  expect_rejected(rewritten("intercepts", "offsets"), "damaged");
  expect_rejected("x,y\n1,2\n", "not a warpfit model");
  EXPECT_THAT([&] { load_model(path() / "absent"); },
              ThrowsMessage<FileError>(HasSubstr("No such file")));
  EXPECT_THROW(load_model(path()), FileError);
  EXPECT_THROW(load_model("/dev/zero"), FileError);
}

TEST_F(ModelFile, DoesNotSaveAnInvalidModel) {
  model.coefficients[0] = std::nan("");
  EXPECT_THROW(save_model(model, file), InvalidArgument);
  EXPECT_EQ(entries(), 0);
}

TEST_F(ModelFile, KeepsPermissions) {
  write(file, "older");
  const fs::perms permissions = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(file, permissions);
  save_model(model, file);
  EXPECT_EQ(fs::status(file).permissions(), permissions);
  EXPECT_EQ(load_model(file), model);
  EXPECT_EQ(entries(), 1);
}

TEST_F(ModelFile, FollowsLinks) {
  fs::create_directory(path() / "sub");
  fs::create_symlink("../model", path() / "sub/link");
  for (const double intercept : {1.0, 2.0}) {  // The link dangles at first.
    model.intercepts[0] = intercept;
    save_model(model, path() / "sub/link");
    EXPECT_TRUE(fs::is_symlink(path() / "sub/link"));
    EXPECT_EQ(load_model(file), model);
  }
  fs::create_symlink("loop", path() / "loop");
  EXPECT_THROW(save_model(model, path() / "loop"), FileError);
}

TEST_F(ModelFile, WritesIntoAPipe) {
  const fs::path pipe = path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  save_model(model, pipe);
  char text[1024] = {};
  EXPECT_GT(::read(reader, text, sizeof(text) - 1), 0);
  close(reader);
  EXPECT_EQ(text, saved());
  EXPECT_TRUE(fs::is_fifo(pipe));
}

// A limit on file size fails a write part of the way through, as a full disk does.
TEST_F(ModelFile, LeavesTheOldFileWholeWhenAWriteFails) {
  write(file, "older");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(save_model(model, file), FileError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read(file), "older");
  EXPECT_EQ(entries(), 1);
}

}  // namespace
}  // namespace warpfit::testing
