#include <gtest/gtest.h>

#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

template <class Base, class Exception>
std::string catch_message(const Exception& exception) {
  try {
    throw exception;
  } catch (const Base& caught) {
    return caught.what();
  }
}

TEST(Error, IsTheBaseOfEveryException) {
  EXPECT_EQ(catch_message<Error>(InvalidArgument("argument")), "argument");
  EXPECT_EQ(catch_message<Error>(NegativeWeight("weight", 0)), "weight");
  EXPECT_EQ(catch_message<Error>(FileError("file")), "file");
  EXPECT_EQ(catch_message<Error>(DeviceError("device")), "device");
  EXPECT_EQ(catch_message<std::exception>(DeviceError("device")), "device");
  EXPECT_THROW(load_model(""), Error);
}

}  // namespace
}  // namespace warpfit::testing
