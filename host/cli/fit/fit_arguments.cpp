#include "fit/fit_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fit/training_flags.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

using Models = std::vector<ModelKind>;
using enum ModelKind;

const Flags::Choices<ModelKind> kModels{{"ols", ols},
                                        {"ridge", ridge},
                                        {"elasticnet", elasticnet},
                                        {"quantile", quantile},
                                        {"huber", huber},
                                        {"iv", iv},
                                        {"gd", gd},
                                        {"mlp", mlp}};

constexpr const char* kMomentsSection = "Terms and weights (all but --model gd and mlp)";
constexpr const char* kInferenceSection =
    "Inference (--model ols, and in part quantile, huber and iv)";
constexpr const char* kPenaltySection =
    "Penalties (--model ridge and elasticnet, and in part quantile)";
constexpr const char* kRobustSection = "Outliers (--model quantile and huber)";
constexpr const char* kInstrumentSection = "Two-stage least squares (--model iv)";

void take_covariance(FitArguments& fit, const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string name = text.substr(0, colon);
  const std::string value = colon == std::string::npos ? "" : text.substr(colon + 1);
  if (name == "cluster" && !value.empty()) {
    fit.roles.keys = {value};
  } else if (name == "hac" && !value.empty()) {
    fit.lags = parse_number("--cov hac:LAGS", value, Limits<Index>{"a whole number from 0", 0});
  } else if (text != "classical" && text != "hc0" && text != "hc1" && text != "hc2" &&
             text != "hc3") {
    throw_value_error("--cov", "classical, hc0 to hc3, cluster:COLUMN or hac:LAGS", text);
  }
  fit.covariance = parse_covariance(name);
}

void add_inference_flags(Flags& flags, ModelArguments& arguments) {
  flags.section(kInferenceSection);
  flags.toggle("--minimum-norm", arguments.minimum_norm, true,
               "Share coefficients among collinear terms");
  flags.number("--level", arguments.level, kFraction,
               "Confidence level of the intervals (default: 0.95)");
  flags.toggle("--cov-matrix", arguments.covariance_matrix, true,
               "Print the coefficients' covariance too");
}

void add_penalty_flags(Flags& flags, ModelArguments& arguments) {
  flags.section(kPenaltySection);
  flags.list("--alpha", "A,B", "The penalty (default: 1; quantile: 0), or those for --cv",
             [&arguments](const std::string& text) {
               arguments.alphas.push_back(parse_number("--alpha", text, kFromZero));
             });
  flags.number("--l1-ratio", arguments.l1_ratio, Limits<double>{"a number from 0 to 1", 0, 1},
               "Of elasticnet; 1 is the lasso (default: 0.5)");
}

void add_iterations_flag(Flags& flags, ModelArguments& arguments) {
  flags.number("--max-iterations", arguments.max_iterations, Limits<Index>{"a count from 1", 1},
               "Of elasticnet, quantile and huber");
}

void add_robust_flags(Flags& flags, FitArguments& fit) {
  flags.section(kRobustSection);
  flags.list("--quantile", "Q,R", "The quantiles to fit (default: 0.5)",
             [&fit](const std::string& text) {
               const double value = parse_number("--quantile", text, kFraction);
               if (std::ranges::count(fit.quantiles, value) == 0) fit.quantiles.push_back(value);
             });
  flags.number("--threshold", fit.threshold, kPositive, "Huber's, in scales (default: 1.345)");
}

void add_instrument_flags(Flags& flags, ModelArguments& arguments) {
  flags.section(kInstrumentSection);
  flags.names("--endogenous", arguments.endogenous, "The features that are confounded");
  flags.names("--instruments", arguments.instruments,
              "Columns that move those, and not the target");
}

void add_output_flags(Flags& flags, ModelArguments& arguments) {
  flags.section("Output");
  flags.toggle("--json", arguments.json, true, "Print JSON instead of a table");
  flags.text("--save", "MODEL", arguments.model_file, "Save the model, for predict");
  flags.text("--save-accumulator", "FILE", arguments.accumulator_file, "Save the sums, for solve");
}

void add_testing_flags(Flags& flags, FitArguments& fit) {
  flags.section("Testing");
  flags.text("--test", "FILE", fit.test_file, "Measure the error on this table");
  flags.number("--test-split", fit.split.test, kFraction,
               "Hold out this share of the rows for testing");
  flags.number("--validation-split", fit.split.validation, kFraction,
               "And this share for validation");
  flags.choice<bool>("--split", fit.split.random, {{"random", true}, {"tail", false}},
                     "Which rows are held out (default: random)");
  flags.number("--seed", fit.split.seed, Limits<std::uint64_t>{"a whole number from 0", 0},
               "Of splits, folds and training (default: 0)");
  flags.toggle("--verify", fit.verify, true, "Repeat a GPU fit on the CPU, and compare");
}

void require_model(const std::optional<std::string>& flag, ModelKind model, const Models& models) {
  if (!flag || std::ranges::count(models, model) > 0) return;
  std::string listed;
  for (const ModelKind kind : models) {
    if (!listed.empty()) listed += kind == models.back() ? " or " : ", ";
    listed += name_of(kind);
  }
  throw InvalidArgument(fmt::format("{} is for --model {}, not {}", *flag, listed, name_of(model)));
}

void check_models(const Flags& flags, const ModelArguments& arguments) {
  const ModelKind model = arguments.model;
  const std::pair<const char*, Models> sections[] = {
      {kMomentsSection, {ols, ridge, elasticnet, quantile, huber, iv}},
      {kPenaltySection, {ridge, elasticnet, quantile}},
      {kInstrumentSection, {iv}},
      {kTrainingSection, {gd, mlp}},
      {kNetworkSection, {mlp}}};
  const std::pair<const char*, Models> single_flags[] = {
      {"--no-intercept", {ols, ridge, elasticnet, quantile, huber, iv, gd}},
      {"--save-accumulator", {ols, ridge, elasticnet, iv}},
      {"--minimum-norm", {ols}},
      {"--level", {ols, quantile, huber, iv}},
      {"--cov-matrix", {ols, quantile, huber, iv}},
      {"--cov", {ols, iv}},
      {"--time", {ols, ridge, iv}},
      {"--diagnostics", {ols}},
      {"--cv", {ridge, elasticnet}},
      {"--l1-ratio", {elasticnet}},
      {"--max-iterations", {elasticnet, quantile, huber}},
      {"--quantile", {quantile}},
      {"--threshold", {huber}}};
  // These come first, as they take fewer models than their sections do.
  for (const auto& [flag, models] : single_flags) {
    if (flags.given(flag)) require_model(flag, model, models);
  }
  for (const auto& [title, models] : sections) require_model(flags.given_in(title), model, models);
  if (model == iv && (arguments.endogenous.empty() || arguments.instruments.empty())) {
    throw InvalidArgument("--model iv needs --endogenous and --instruments");
  }
}

}  // namespace

std::string name_of(ModelKind model) {
  return std::ranges::find(kModels, model, [](const auto& entry) { return entry.second; })->first;
}

void add_flags(Flags& flags, FitArguments& fit) {
  flags.section("Model");
  flags.names("--target", fit.roles.targets, "The columns to predict (required)");
  flags.names("--features", fit.roles.features,
              "The columns to predict from (default: all others)");
  flags.names("--ignore", fit.roles.ignored, "Columns to leave out");
  flags.choice("--model", fit.model, kModels, "The kind of model (default: ols)");
  flags.toggle("--no-intercept", fit.intercept, false, "Fit through the origin");
  flags.choice<ScalarType>("--precision", fit.precision,
                           {{"float32", ScalarType::float32}, {"float64", ScalarType::float64}},
                           "How the data is held (default: float64; mlp: float32)");
  add_iterations_flag(flags, fit);
  add_device_flag(flags, fit);

  flags.section(kMomentsSection);
  flags.number("--degree", fit.degree, Limits<Index>{"a power from 1 to 32", 1, kMaxDegree},
               "Add powers of each numeric feature, up to this");
  flags.text("--weights", "COLUMN", fit.roles.weights, "Each row's weight");
  flags.text("--time", "COLUMN", fit.roles.time,
             "Orders the rows, for windows, hac and Durbin-Watson");

  add_inference_flags(flags, fit);
  flags.value("--cov", "KIND", "classical (default), hc0 to hc3, cluster:COLUMN, hac:LAGS",
              [&fit](const std::string& text) { take_covariance(fit, text); });
  flags.text("--diagnostics", "FILE", fit.diagnostics_file,
             "Save residuals and leverage as CSV; add Durbin-Watson");

  add_penalty_flags(flags, fit);
  flags.number("--cv", fit.folds, Limits<Index>{"a count of folds from 2", 2},
               "Pick alpha by cross-validation on N folds");

  add_many_flags(flags, fit.many);
  add_robust_flags(flags, fit);
  add_instrument_flags(flags, fit);
  add_training_flags(flags, fit);
  add_testing_flags(flags, fit);
  add_reading_flags(flags, fit);
  add_column_kind_flags(flags, fit);
  flags.toggle("--keep-totals", fit.roles.keep_totals, true,
               "Accept rows that look like totals or codes");
  add_output_flags(flags, fit);
  flags.text("--report", "FILE.html", fit.report_file, "Write a page with plots");
}

void add_flags(Flags& flags, SolveArguments& solve) {
  flags.positionals("FILE", solve.files, "Files from --save-accumulator");
  flags.choice<ModelKind>("--model", solve.model,
                          {{"ols", ols}, {"ridge", ridge}, {"elasticnet", elasticnet}, {"iv", iv}},
                          "The kind of model (default: ols)");
  add_iterations_flag(flags, solve);
  add_inference_flags(flags, solve);
  add_penalty_flags(flags, solve);
  add_instrument_flags(flags, solve);
  add_output_flags(flags, solve);
}

void check_flags(const Flags& flags, const FitArguments& fit) {
  if (fit.roles.targets.empty()) throw InvalidArgument("--target is required; see --help");
  check_models(flags, fit);
  check_training_flags(flags, fit);
  check_many_flags(flags, fit);
  const auto both = std::ranges::find_first_of(fit.instruments, fit.roles.features);
  if (both != fit.instruments.end()) {
    throw InvalidArgument(
        fmt::format("column {} is in --instruments, so leave it out of --features", quote(*both)));
  }
  if (fit.test_file && fit.split.test > 0) {
    throw InvalidArgument("--test and --test-split exclude each other");
  }
  if (fit.file == "-" && fit.test_file == "-") {
    throw InvalidArgument("FILE and --test cannot both be standard input");
  }
  if (fit.alphas.size() > 1 && !fit.folds) {
    throw InvalidArgument("--alpha has several values, so it needs --cv to choose among them");
  }
  if (fit.roles.time && !fit.many.given() && fit.covariance != Covariance::hac &&
      !fit.diagnostics_file) {
    throw InvalidArgument(
        "--time orders the rows for --window, --cov hac:LAGS or --diagnostics; add one");
  }
}

void check_flags(const Flags& flags, const SolveArguments& solve) {
  check_models(flags, solve);
  if (solve.alphas.size() > 1) throw InvalidArgument("solve takes one --alpha");
}

}  // namespace warpfit::table
