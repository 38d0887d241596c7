#pragma once

#include <optional>
#include <string>

#include "data_arguments.hpp"

namespace warpfit::table {

struct PredictArguments : DataArguments {
  std::string model_file;
  std::optional<std::string> interval;  ///< `confidence` or `prediction`.
  double level = 0.95;
  std::optional<std::string> weights;  ///< The column of the new rows' weights.
};

struct DescribeArguments : DataArguments {
  bool json = false;
};

/// Parses the command line and runs it. Throws InvalidArgument for bad usage.
void run_program(int argc, const char* const* argv);

}  // namespace warpfit::table
