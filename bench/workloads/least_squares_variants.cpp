// Least squares with weights, dropped rows, powers, a ridge penalty or robust standard errors.
#include <fmt/core.h>

#include <limits>

#include "catalog.hpp"
#include "targets.hpp"
#include "warpfit/inference.hpp"
#include "warpfit/ridge.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

// peers/synthetic.py and peers/torch_estimators.py have the same values.
constexpr Index kMissingRowStride = 100;
constexpr Index kLagCount = 8;
constexpr Index kMaxClusterCount = 5000;

// `values` has no intercept. The baseline is the plain fit of the same rows.
class VariantJob : public LinearJob {
 public:
  VariantJob(const Input& input, std::string name, Machine& machine)
      : LinearJob(input, machine), name_(std::move(name)) {}

  void call_baseline(Context& context) override { fit_least_squares(context, x, y); }

  PeerTask peer_task() override {
    return make_torch_task(name_, [this](std::span<const double> theirs, PeerResult& /*peer*/) {
      expect_all_near("against ours, value", theirs.subspan(theirs.empty() ? 0 : 1), values,
                      kTorchTolerance);
    });
  }

 protected:
  std::vector<double> values;

 private:
  std::string name_;
};

class RowOptionsJob final : public VariantJob {
 public:
  RowOptionsJob(const Input& input, const std::string& name, Machine& machine, Context& context)
      : VariantJob(input, name, machine) {
    if (name == "weighted") set_weights(context);
    if (name == "dropped") set_missing_targets(context);
    if (name == "powers") options_.degrees.assign(x.cols, 2);
  }

  void call(Context& context) override { fit_ = fit_least_squares(context, x, y, options_); }

  void check(Context& /*context*/, Context& /*reference*/, Result& result) override {
    result.form = note_of(fit_.form);
    if (fit_.status != FitStatus::ok || fit_.rows_used != x.rows - missing_count_) {
      throw WrongResult(fmt::format("the fit has status {} and {} rows",
                                    static_cast<int>(fit_.status), fit_.rows_used));
    }
    values = fit_.model.coefficients;
    std::vector<double> slopes = values;
    if (!options_.degrees.empty()) {
      slopes.resize(x.cols);  // The derivative at each feature's mean.
      for (Index j = 0; j < x.cols; ++j) {
        slopes[j] = values.at(2 * j) + values.at(2 * j + 1) * (2 * Synthetic::offset(j) + 1);
      }
    }
    check_coefficients(data, slopes, standard_error(data));
  }

 private:
  // The weight is 0.5 + the first feature.
  void set_weights(Context& context) {
    InputView first = x;
    first.cols = 1;
    weights_ = context.allocate<double>(x.rows, 1);
    predict(context, {.features = 1, .targets = 1, .intercepts = {0.5}, .coefficients = {1}}, first,
            *weights_);
    context.synchronize();
    options_.weights = *weights_;
  }

  void set_missing_targets(Context& context) {
    missing_count_ = (x.rows + kMissingRowStride - 1) / kMissingRowStride;
    const std::vector nans(missing_count_, std::numeric_limits<double>::quiet_NaN());
    OutputView targets = problem.y;
    targets.rows = missing_count_;
    targets.stride = kMissingRowStride;
    context.copy(MatrixView<const double>::row_major(nans.data(), missing_count_, 1), targets);
    options_.missing = Missing::drop_row;
  }

  std::optional<Matrix<double>> weights_;
  Index missing_count_ = 0;
  LeastSquaresOptions options_;
  LeastSquaresFit fit_;
};

class RidgeJob final : public VariantJob {
 public:
  using VariantJob::VariantJob;

  void call(Context& context) override { values = fit_ridge(context, x, y).model.coefficients; }

  void check(Context& /*context*/, Context& /*reference*/, Result& /*result*/) override {
    const double shrinkage = 1 / (Synthetic::kUniformVariance * static_cast<double>(x.rows));
    check_coefficients(data, values, 2 * shrinkage);
  }
};

class RobustErrorJob final : public VariantJob {
 public:
  RobustErrorJob(const Input& input, const std::string& name, Machine& machine)
      : VariantJob(input, name, machine), options_{.covariance = parse_covariance(name)} {
    if (options_.covariance == Covariance::hac) options_.lags = kLagCount;
    if (options_.covariance != Covariance::cluster) return;
    clusters_.resize(x.rows);
    for (Index row = 0; row < x.rows; ++row) {
      clusters_[row] = static_cast<std::uint32_t>(row * 2654435761) % get_cluster_count();
    }
    options_.clusters = clusters_;
  }

  void call(Context& context) override {
    const Inference inference = infer(context, fit_least_squares(context, x, y), x, y, options_);
    const std::vector<double>& errors = inference.targets.at(0).std_errors;
    values.assign(errors.begin() + 1, errors.end());
  }

  // The noise is independent and homoskedastic, so each estimates the classical standard error.
  void check(Context& /*context*/, Context& /*reference*/, Result& /*result*/) override {
    const Index sample_count =
        clusters_.empty() ? x.rows / (options_.lags + 1) : get_cluster_count();
    const double expected = standard_error(data);
    expect_all_near("standard error", values, std::vector(x.cols, expected),
                    expected * kStandardErrors / std::sqrt(static_cast<double>(sample_count)));
  }

 private:
  Index get_cluster_count() const { return std::min(x.rows / 10, kMaxClusterCount); }

  std::vector<std::int64_t> clusters_;
  InferenceOptions options_;
};

// `max_plain_ratio` bounds the time of a large case, over that of the plain fit.
template <class Made>
Case make_variant_case(const std::string& name, const Input& input,
                       std::optional<double> max_plain_ratio = {}) {
  Case item{.work = name,
            .input = input,
            .prepare = preparing<Made>(input, name),
            .flops = fit_flops(input),
            .peers_on_request = {"torch"}};
  if (input.place != Place::device) return item;
  item.peers = {"torch"};
  if (input.small()) max_plain_ratio.reset();
  if (max_plain_ratio) item.baseline = "plain fit";
  item.targets = [=](const Result& result, const Ceilings& /*ceilings*/) {
    if (input.features >= 1024) {
      const int percent = input.type == ScalarType::float32 ? 200 : 100;
      return std::vector{share_of_roofline(percent, result), faster_by(3, result)};
    }
    std::vector targets{faster_by(2, result)};
    if (max_plain_ratio) targets.push_back(under_times_baseline(*max_plain_ratio, result));
    return targets;
  };
  return item;
}

}  // namespace

std::vector<Case> list_variant_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const Input& input : selection.get_estimator_inputs({selection.gpu ? 0 : 1'000'000, 32})) {
    cases.insert(cases.end(), {make_variant_case<RowOptionsJob>("weighted", input, 1.25),
                               make_variant_case<RowOptionsJob>("dropped", input),
                               make_variant_case<RowOptionsJob>("powers", input),
                               make_variant_case<RidgeJob>("ridge", input),
                               make_variant_case<RobustErrorJob>("hc1", input, 2.25),
                               make_variant_case<RobustErrorJob>("hc3", input, 2.25),
                               make_variant_case<RobustErrorJob>("cluster", input),
                               make_variant_case<RobustErrorJob>("hac", input)});
  }
  if (!selection.gpu || selection.tiny) return cases;
  for (const Input& input : selection.inputs({{Place::device, widths({1024})}})) {
    if (input.layout != Layout::row_major) continue;
    cases.push_back(make_variant_case<RidgeJob>("ridge", input));
  }
  return cases;
}

}  // namespace warpfit::bench
