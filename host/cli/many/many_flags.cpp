#include "many/many_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fit/fit_arguments.hpp"
#include "many/many_results.hpp"

namespace warpfit::table {
namespace {

constexpr const char* kManySection = "Many fits (ols or ridge; the output is CSV)";
constexpr Limits<Index> kRowCount{"a count of rows from 1", 1};

void take_output(ManyArguments& many, const std::string& name) {
  const auto* output = std::ranges::find(kManyOutputs, name, &ManyOutput::name);
  if (output == kManyOutputs.end()) {
    throw_value_error("--outputs",
                      "coefficients, std_errors, residual_sd, r_squared, rmse, fitted or residuals",
                      name);
  }
  if (!many.outputs) many.outputs = {.coefficients = false};
  *many.outputs.*output->wanted = true;
}

}  // namespace

void add_many_flags(Flags& flags, ManyArguments& many) {
  flags.section(kManySection);
  flags.text("--group", "COLUMN", many.group, "One fit for each value of this column");
  flags.number("--window", many.window, kRowCount, "One fit for each run of N rows");
  flags.toggle("--partial", many.partial, true, "Also fit the shorter windows at the start");
  flags.toggle("--expanding", many.expanding, true, "One fit for each row, of all rows so far");
  flags.number("--min-rows", many.min_rows, kRowCount,
               "The fewest rows of a fit (default: its terms)");
  flags.list("--outputs", "A,B",
             "Of coefficients, std_errors, residual_sd, r_squared, rmse, fitted, residuals",
             [&many](const std::string& name) { take_output(many, name); });
}

void check_many_flags(const Flags& flags, const FitArguments& fit) {
  const ManyArguments& many = fit.many;
  if (!many.given()) {
    const std::optional<std::string> flag = flags.given_in(kManySection);
    if (flag) throw InvalidArgument(*flag + " needs --group, --window or --expanding");
    return;
  }
  const char* asked = many.window ? "--window" : many.expanding ? "--expanding" : "--group";
  if (fit.model != ModelKind::ols && fit.model != ModelKind::ridge) {
    throw InvalidArgument(
        fmt::format("{} is for --model ols or ridge, not {}", asked, name_of(fit.model)));
  }
  const auto refuse = [&](const char* flag) {
    if (!flags.given(flag)) return;
    throw InvalidArgument(fmt::format("{} and {} exclude each other", flag, asked));
  };
  for (const char* flag : {"--degree", "--minimum-norm", "--level", "--cov-matrix", "--diagnostics",
                           "--cv", "--test", "--test-split", "--validation-split", "--split",
                           "--verify", "--save-accumulator", "--report"}) {
    refuse(flag);
  }
  if (fit.covariance != Covariance::classical) refuse("--cov");
  if (many.has_windows()) refuse("--save");
  if (many.window) refuse("--expanding");
  if (many.partial && !many.window) throw InvalidArgument("--partial needs --window");
  if (fit.roles.time && !many.has_windows()) {
    throw InvalidArgument("--time orders the rows for --window or --expanding; add one");
  }
}

}  // namespace warpfit::table
