// --model ols: least squares with its inference.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fit/inference.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

constexpr double kMinReliableDigits = 6;
// A saved model holds terms^2 / 2 numbers for intervals, which past this would be tens of
// megabytes.
constexpr Index kMaxTermsWithIntervals = 2000;
constexpr std::string_view kWideRemedy = "use --minimum-norm or --model ridge to fit it anyway";

std::string name_of(Form form) {
  return form == Form::fast ? "fast" : form == Form::refined ? "refined" : "careful";
}

Fitted describe_ols(const LeastSquaresFit& fit, const Inference& inference,
                    const ModelArguments& arguments) {
  Fitted fitted = fitted_from_moments(fit);
  fitted.summary = summarize(fit, inference);
  if (fit.model.terms() <= kMaxTermsWithIntervals) {
    std::get<LinearModel>(fitted.model).uncertainty = inference.uncertainty;
  }
  if (arguments.accumulator_file) fitted.accumulator.emplace(fit);

  add_rank(fitted, fit.model, fit.rank, fit.aliased, inference, fit.minimum_norm);
  if (fitted.has_model && fit.digits < kMinReliableDigits) {
    fitted.warnings.push_back(
        fmt::format("the coefficients may have only {} right: the condition number is {:.1e}",
                    count_of(static_cast<Index>(fit.digits), "digit"), fit.condition));
  }

  JsonWriter& json = fitted.details;
  json.set("/condition", fit.condition);
  json.set("/digits", fit.digits);
  json.set("/form", name_of(fit.form));
  add_inference(fitted, fit.model, inference, arguments);
  return fitted;
}

// `predict` reads a column of that name for its prediction intervals.
Fitted with_weight_name(Fitted fitted, const FitArguments& arguments) {
  std::optional<Uncertainty>& uncertainty = std::get<LinearModel>(fitted.model).uncertainty;
  if (uncertainty) uncertainty->weight_name = arguments.roles.weights.value_or("");
  return fitted;
}

void add_diagnostics(Fitted& fitted, const Diagnostics& diagnostics, const RowViews& rows) {
  const Index targets = std::ssize(fitted.target_names);
  std::string& csv = fitted.diagnostics_csv = "line,leverage";
  for (Index target = 0; target < targets; ++target) {
    const double durbin_watson = diagnostics.durbin_watson[target];
    fitted.details.set(target_path(target, "durbin_watson"), durbin_watson);
    fitted.summary.sections[target].facts.push_back(
        {"Durbin-Watson", format_number(durbin_watson)});
    csv += ',' + csv_field("residual_" + fitted.target_names[target]);
  }
  for (const Index row : row_order(rows, {})) {
    csv += fmt::format("\n{},{}", rows.lines[row], diagnostics.leverage[row]);
    for (Index target = 0; target < targets; ++target) {
      csv += fmt::format(",{}", diagnostics.residuals[target * rows.count() + row]);
    }
  }
  csv += '\n';
}

}  // namespace

Fitted solve_ols(Context& context, const Accumulator& sums, const ModelArguments& arguments) {
  const LeastSquaresFit fit = sums.solve(context, {.minimum_norm = arguments.minimum_norm});
  if (!fit.minimum_norm) check_enough_rows(fit.model, fit.rows_used, nullptr, kWideRemedy);
  return describe_ols(fit, infer(fit, arguments.level), arguments);
}

Fitted fit_ols(Context& context, FitData& data, const FitArguments& arguments) {
  if (const auto sums = data.stream(context))
    return with_weight_name(solve_ols(context, *sums, arguments), arguments);

  const RowViews rows = data.train();
  LeastSquaresFit fit =
      fit_least_squares(context, rows.x, rows.y, least_squares_options(data, arguments));
  name_columns(fit.model, data);
  if (!fit.minimum_norm) check_enough_rows(fit.model, fit.rows_used, &data, kWideRemedy);

  const TimeIndex time_index(rows, arguments);
  const InferenceOptions options = make_inference_options(rows, arguments, time_index);
  Fitted fitted = describe_ols(fit, infer(context, fit, rows.x, rows.y, options), arguments);
  if (arguments.diagnostics_file && fitted.has_model) {
    add_diagnostics(fitted,
                    diagnose(context, fit, rows.x, rows.y, {rows.weights, time_index.order}), rows);
  }
  return with_weight_name(std::move(fitted), arguments);
}

}  // namespace warpfit::table
