// What `fit` and `solve` print and save.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fit/fitted.hpp"
#include "fit/verify.hpp"
#include "output_files.hpp"

namespace warpfit::table {

/// The error on rows that the fit did not see.
struct HeldOut {
  Index rows = 0;
  std::vector<double> rmse;  ///< One a target; empty if it was not measured.
};

struct Results {
  Fitted fitted;
  Index rows_dropped = 0;
  HeldOut validation;
  HeldOut test;
  std::optional<Verification> verification;

  /// Why the run ends with exit status 3, if it does.
  std::optional<std::string> get_failure() const;
};

/// The model's summary, with the errors, the rows and the device.
Summary full_summary(const Results& results);

/// Saves `files` with those of --save-accumulator and --save, and prints the results. If they have
/// a failure, it saves nothing, prints them, and throws NumericalFailure.
void write_results(const Results& results, const ModelArguments& arguments,
                   const Warnings& warnings, std::vector<OutputFile> files = {});

/// Adds the warnings of `fitted`.
void add_fit_warnings(const Fitted& fitted, Warnings& warnings);

}  // namespace warpfit::table
