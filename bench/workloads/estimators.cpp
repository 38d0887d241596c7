// The median, Huber's fit, the validated lasso and two stages. The peers fit the same rows.
#include <fmt/core.h>

#include <numeric>

#include "catalog.hpp"
#include "shared_values.hpp"
#include "targets.hpp"
#include "warpfit/elastic_net.hpp"
#include "warpfit/robust.hpp"
#include "warpfit/two_stage.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

// Of a peer's coefficients from ours, in standard errors. It stops at a looser tolerance.
constexpr double kPeerDistance = 0.2;

// A peer's values are its intercept, and then its coefficients.
class EstimatorJob : public LinearJob {
 public:
  using LinearJob::LinearJob;

  void check(Context& context, Context& /*reference*/, Result& result) override {
    if (status != FitStatus::ok) {
      throw WrongResult(fmt::format("the fit has status {}", static_cast<int>(status)));
    }
    // On uniform noise, the median's errors are the root of three times those of least squares.
    expect_all_near("coefficient", model.coefficients,
                    std::span<const double>(true_model(data).coefficients).first(model.features),
                    2 * kStandardErrors * standard_error(data));
    check_more(context);
    if (x.memory == Memory::host) result.objective = objective(values());
  }

  PeerTask peer_task() override {
    PeerTask task =
        make_torch_task(estimator(), [this](std::span<const double> theirs, PeerResult& peer) {
          expect_all_near("against ours, coefficient", theirs.subspan(theirs.empty() ? 0 : 1),
                          model.coefficients, kPeerDistance * standard_error(data));
          if (x.memory == Memory::host) peer.objective = objective(theirs);
        });
    // The peers other than PyTorch read the rows from a file.
    if (x.memory == Memory::host) {
      task.fields["path"] = shared_.write({host_values(x), host_values(y)});
    }
    return task;
  }

 protected:
  virtual std::string estimator() const = 0;
  virtual void check_more(Context& context) = 0;
  virtual std::optional<double> objective(std::span<const double> /*values*/) const { return {}; }

  template <class Fit>
  void keep(const Fit& fit) {
    model = fit.model;
    status = fit.status;
  }

  /// By a plain loop over the rows, which are on the host.
  double mean_loss(std::span<const double> values, double (*loss)(double)) const {
    const double* row = host_values(x).data();
    long double sum = 0;
    for (const double target : host_values(y)) {
      sum += loss(target - std::inner_product(row, row + x.cols, &values[1], values[0]));
      row += x.cols;
    }
    return static_cast<double>(sum / x.rows);
  }

  LinearModel model;
  FitStatus status = FitStatus::ok;

 private:
  static std::span<const double> host_values(const InputView& view) {
    return {static_cast<const double*>(view.data), static_cast<std::size_t>(view.rows * view.cols)};
  }

  std::vector<double> values() const {
    std::vector<double> all = model.intercepts;
    all.insert(all.end(), model.coefficients.begin(), model.coefficients.end());
    return all;
  }

  SharedValues shared_;
};

// The RMSE that a fit reports must be that of a second pass over every row.
void check_rmse(Context& context, const LinearModel& model, const InputView& x, const InputView& y,
                const std::vector<double>& rmse) {
  expect_all_near("against a second pass, RMSE", rmse,
                  root_mean_squared_error(context, model, x, y), kTight * rmse.at(0));
}

class MedianJob final : public EstimatorJob {
 public:
  using EstimatorJob::EstimatorJob;
  void call(Context& context) override { keep(fit_ = fit_quantile(context, x, y)); }

 private:
  std::string estimator() const override { return "median"; }
  void check_more(Context& context) override { check_rmse(context, model, x, y, fit_.rmse); }
  std::optional<double> objective(std::span<const double> values) const override {
    return mean_loss(values, [](double r) { return std::abs(r) / 2; });
  }

  QuantileFit fit_;
};

class HuberJob final : public EstimatorJob {
 public:
  using EstimatorJob::EstimatorJob;
  void call(Context& context) override { keep(fit_ = fit_huber(context, x, y)); }

 private:
  std::string estimator() const override { return "huber"; }
  void check_more(Context& context) override { check_rmse(context, model, x, y, fit_.rmse); }

  HuberFit fit_;
};

// A hundred alphas, on five runs of rows.
class LassoJob final : public EstimatorJob {
 public:
  using EstimatorJob::EstimatorJob;
  void call(Context& context) override {
    const ElasticNetOptions options{
        .l1_ratio = 1, .folds = {.shuffle = false}, .extend_alphas = false};
    keep(fit_ = cross_validate_elastic_net(context, x, y, options).fit);
  }

 private:
  std::string estimator() const override { return "lasso-cv"; }
  void check_more(Context& context) override { check_rmse(context, model, x, y, fit_.rmse); }
  std::optional<double> objective(std::span<const double> values) const override {
    double size = 0;
    for (const double value : values.subspan(1)) size += std::abs(value);
    return mean_loss(values, [](double r) { return r * r / 2; }) + fit_.alphas.at(0) * size;
  }

  ElasticNetFit fit_;
};

// The last two columns are the instruments. The first takes up their part in y.
class TwoStageJob final : public EstimatorJob {
 public:
  TwoStageJob(const Input& input, Machine& machine, Context& context)
      : EstimatorJob(input, machine) {
    std::vector<double> mix(x.cols);
    mix[0] = 1;
    for (const Index j : options_.instruments) {
      mix[j] = Synthetic::coefficient(0, j) / Synthetic::coefficient(0, 0);
    }
    mix_into_column(context, 0, mix);
  }

  void call(Context& context) override { keep(fit_ = fit_two_stage(context, x, y, options_)); }

 private:
  std::string estimator() const override { return "two-stage"; }
  void check_more(Context& context) override {
    InputView features = x;
    features.cols = model.features;
    check_rmse(context, model, features, y, fit_.rmse);
  }

  TwoStageOptions options_{.endogenous = {0}, .instruments = {x.cols - 2, x.cols - 1}};
  TwoStageFit fit_;
};

Target objective_like_peers(const Result& result) {
  constexpr double kRounding = 1e-14;
  Target target{"objective no worse"};
  for (const PeerResult& peer : result.peers) {
    if (!peer.objective) continue;
    target.met = target.met.value_or(true) && result.objective <= *peer.objective * (1 + kRounding);
  }
  return target;
}

// A GPU takes twenty times `row_count`. `cpu_peer` and `cpu_speedup` apply to the CPU.
template <class Made>
void add_estimator_cases(std::vector<Case>& cases, const Selection& selection, const char* work,
                         Index row_count, const char* cpu_peer, double cpu_speedup) {
  const double speedup = selection.gpu ? 2 : cpu_speedup;
  const auto judge_result = [speedup](const Result& result, const Ceilings& /*ceilings*/) {
    std::vector all{faster_by(speedup, result)};
    if (result.objective) all.push_back(objective_like_peers(result));
    return all;
  };
  const Shape shape{selection.gpu ? 20 * row_count : row_count, 16};
  for (const Input& input : selection.get_estimator_inputs(shape)) {
    cases.push_back({.work = work,
                     .input = input,
                     .prepare = preparing<Made>(input),
                     .targets = judge_result,
                     .peers = {selection.gpu ? "torch" : cpu_peer},
                     .peers_on_request = {"torch"}});
  }
}

}  // namespace

std::vector<Case> estimator_cases(const Selection& selection) {
  std::vector<Case> cases;
  add_estimator_cases<MedianJob>(cases, selection, "median", 200'000, "statsmodels", 5);
  add_estimator_cases<HuberJob>(cases, selection, "huber", 200'000, "statsmodels", 5);
  add_estimator_cases<LassoJob>(cases, selection, "lasso-cv", 500'000, "sklearn", 10);
  add_estimator_cases<TwoStageJob>(cases, selection, "two-stage", 500'000, "statsmodels", 10);
  return cases;
}

}  // namespace warpfit::bench
