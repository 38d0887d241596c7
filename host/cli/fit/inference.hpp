// What the models with standard errors share.
#pragma once

#include "fit/fitted.hpp"

namespace warpfit::table {

/// Writes the statistics, and the covariance if it was asked for. The model's targets are those of
/// `fitted` from `first_target` on.
void add_inference(Fitted& fitted, const LinearModel& model, const Inference& inference,
                   const ModelArguments& arguments, Index first_target = 0);

/// Writes the terms, the coefficients and the rank. Unless they `share` the coefficients, aliased
/// terms get none, and a warning that names the terms of their dependency in `inference`.
void add_rank(Fitted& fitted, const LinearModel& model, Index rank,
              const std::vector<Index>& aliased, const Inference& inference, bool share = false);

/// Throws InvalidArgument if there are fewer rows than terms: which of those got a coefficient
/// would depend on their order alone. `data` is null for accumulated rows.
void check_enough_rows(const LinearModel& model, Index rows, const FitData* data,
                       std::string_view remedy);

/// By time, and then as in the file, whose order a random split has changed.
std::vector<Index> row_order(const RowViews& rows, std::span<const double> times);

/// The rows' positions in time, if Newey-West or Durbin-Watson needs them.
struct TimeIndex {
  TimeIndex(const RowViews& rows, const FitArguments& arguments);

  std::vector<Index> order;
  std::vector<std::int64_t> periods;  ///< For `hac` with `--time`: the rank of each row's time.
};

/// The result refers to `time_index`.
InferenceOptions make_inference_options(const RowViews& rows, const FitArguments& arguments,
                                        const TimeIndex& time_index);

}  // namespace warpfit::table
