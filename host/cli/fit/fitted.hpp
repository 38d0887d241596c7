// What fitting a model of any kind gives, and the kinds.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "fit/fit_data.hpp"
#include "report/page.hpp"
#include "table/json_writer.hpp"
#include "warpfit/network_model.hpp"
#include "warpfit/summary.hpp"

namespace warpfit::table {

struct Fitted {
  AnyModel model;                          ///< Of the columns that were read.
  std::optional<LinearModel> saved_model;  ///< In its place, if some of them were instruments.
  std::string status = "ok";
  std::optional<std::string> failure;  ///< Why the run ends with exit status 3.
  bool has_model = true;               ///< False if a failure left no numbers.
  std::vector<std::string> warnings;

  Device device;
  Index rows_used = 0;
  std::vector<std::string> target_names;
  std::vector<double> r_squared;  ///< These two are of the training rows, and one a target.
  std::vector<double> rmse;
  std::vector<Index> aliased;
  std::vector<double> objectives;  ///< One a target, if many models may share the optimum.

  Summary summary;
  JsonWriter details;  ///< The members that not every kind has.
  report::History history;
  std::optional<Accumulator> accumulator;
  std::string diagnostics_csv;

  /// Whether rounding in the sums has left a model without an RMSE.
  bool has_undefined_rmse() const {
    return has_model && std::ranges::any_of(rmse, [](double value) { return std::isnan(value); });
  }
};

/// "/targets/TARGET/MEMBER".
std::string target_path(Index target, std::string_view member);

/// Gives a model, linear or not, the names of its columns.
template <class Model>
void name_columns(Model& model, const FitData& data) {
  model.feature_names = term_names(data.columns());
  model.target_names = data.target_names();
  model.source_columns = data.columns();
}

/// The intercept, if there is one, and then the terms.
std::vector<std::string> coefficient_names(const LinearModel& model);
/// In that order, with NaN for the `undefined` terms.
std::vector<double> coefficient_values(const LinearModel& model, Index target,
                                       const std::vector<Index>& undefined = {});
/// `terms`, and each target's `coefficients`.
void write_coefficients(JsonWriter& json, const LinearModel& model,
                        const std::vector<Index>& undefined = {});

/// Fills in what the fits that start from moments share.
template <class Fit>
Fitted fitted_from_moments(const Fit& fit) {
  Fitted fitted{.model = fit.model,
                .device = fit.device,
                .rows_used = fit.rows_used,
                .target_names = fit.model.target_names,
                .r_squared = fit.r_squared,
                .rmse = fit.rmse};
  // An accumulator that the library saved may have no names.
  for (Index target = std::ssize(fitted.target_names); target < fit.model.targets; ++target) {
    fitted.target_names.push_back('y' + std::to_string(target + 1));
  }
  if (fit.status == FitStatus::rank_deficient) fitted.status = "rank_deficient";
  if (fit.status == FitStatus::not_converged) {
    fitted.status = "not_converged";
    fitted.failure = "the fit did not converge; try a larger --max-iterations";
  }
  if (fit.status == FitStatus::inaccurate) {
    fitted.status = "inaccurate";
    fitted.has_model = false;
    fitted.failure =
        "no digit of the coefficients would be correct: the terms are too nearly collinear, or the "
        "answer is beyond the range of float64; rescale the columns, or leave some out";
  }
  return fitted;
}

LeastSquaresOptions least_squares_options(const FitData& data, const FitArguments& arguments);

Fitted fit_ols(Context& context, FitData& data, const FitArguments& arguments);
Fitted solve_ols(Context& context, const Accumulator& sums, const ModelArguments& arguments);

Fitted fit_ridge(Context& context, FitData& data, const FitArguments& arguments);
Fitted solve_ridge(Context& context, const Accumulator& sums, const ModelArguments& arguments);

Fitted fit_elastic_net(Context& context, FitData& data, const FitArguments& arguments);
Fitted solve_elastic_net(Context& context, const Accumulator& sums,
                         const ModelArguments& arguments);

Fitted fit_two_stage(Context& context, FitData& data, const FitArguments& arguments);
Fitted solve_two_stage(Context& context, const Accumulator& sums, const ModelArguments& arguments);

Fitted fit_quantile(Context& context, FitData& data, const FitArguments& arguments);
Fitted fit_huber(Context& context, FitData& data, const FitArguments& arguments);

/// `start` is the model of --resume.
Fitted fit_by_training(Context& context, const FitData& data, const FitArguments& arguments,
                       const std::optional<AnyModel>& start);

}  // namespace warpfit::table
