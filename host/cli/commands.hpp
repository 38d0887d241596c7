#pragma once

#include <stdexcept>

#include "arguments.hpp"

namespace warpfit::table {

/// There is no answer that can be trusted.
class NumericalFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct FitArguments;
struct SolveArguments;

void run_command(const FitArguments& arguments);
void run_command(const SolveArguments& arguments);
void run_command(const PredictArguments& arguments);
void run_command(const DescribeArguments& arguments);
void run_devices_command();

}  // namespace warpfit::table
