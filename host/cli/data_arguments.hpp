#pragma once

#include <limits>
#include <string>

#include "flags.hpp"
#include "table/read_options.hpp"
#include "warpfit/device.hpp"

namespace warpfit::table {

inline constexpr Limits<double> kFraction{"a fraction above 0 and below 1",
                                          std::numeric_limits<double>::min(), 1 - 0x1p-53};

/// What the commands that read a table share.
struct DataArguments {
  std::string file;
  ReadOptions read;
  Device device;
};

/// FILE, and how to read it. The section stays open.
void add_reading_flags(Flags& flags, DataArguments& data);
void add_column_kind_flags(Flags& flags, DataArguments& data);
void add_device_flag(Flags& flags, DataArguments& data);

}  // namespace warpfit::table
