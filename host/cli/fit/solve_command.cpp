#include <fmt/core.h>

#include <algorithm>

#include "commands.hpp"
#include "fit/results.hpp"
#include "output_files.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// Returns the first of `files` that holds some rows of `part`. One of them does.
const std::string& find_overlapping_file(std::span<const std::string> files,
                                         const Accumulator& part) {
  return *std::find_if(files.begin(), files.end() - 1, [&](const std::string& file) {
    return Accumulator::load(file).overlaps(part);
  });
}

Accumulator merge_files(std::span<const std::string> files) {
  Accumulator sums = Accumulator::load(files.front());
  for (std::size_t i = 1; i < files.size(); ++i) {
    const Accumulator part = Accumulator::load(files[i]);
    if (sums.overlaps(part)) {
      throw InvalidArgument(fmt::format(
          "{} and {} share rows, which would be counted twice; leave one of the two files out",
          find_overlapping_file(files.first(i), part), files[i]));
    }
    try {
      sums.merge(part);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{} and {}: {}", files.front(), files[i], error.what()));
    }
  }
  return sums;
}

Fitted solve_model(Context& context, const Accumulator& sums, const ModelArguments& arguments) {
  switch (arguments.model) {
    case ModelKind::ridge:
      return solve_ridge(context, sums, arguments);
    case ModelKind::elasticnet:
      return solve_elastic_net(context, sums, arguments);
    case ModelKind::iv:
      return solve_two_stage(context, sums, arguments);
    default:
      return solve_ols(context, sums, arguments);
  }
}

}  // namespace

void run_command(const SolveArguments& arguments) {
  // A running total may be replaced by its successor, but not by a model.
  check_output_paths({{"--save", arguments.model_file}}, arguments.files);
  check_output_paths(
      {{"--save", arguments.model_file}, {"--save-accumulator", arguments.accumulator_file}}, {});
  const Accumulator sums = merge_files(arguments.files);
  Context context(Device::cpu());
  Results results{solve_model(context, sums, arguments), sums.rows_dropped()};
  results.fitted.accumulator = sums;
  Warnings warnings;
  add_fit_warnings(results.fitted, warnings);
  write_results(results, arguments, warnings);
}

}  // namespace warpfit::table
