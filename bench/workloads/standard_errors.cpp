// Least squares with classical standard errors, tests and intervals.
#include "catalog.hpp"
#include "targets.hpp"
#include "warpfit/inference.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

class StandardErrorJob final : public LinearJob {
 public:
  using LinearJob::LinearJob;

  void call(Context& context) override { inference_ = infer(fit_least_squares(context, x, y)); }

  void check(Context& /*context*/, Context& /*reference*/, Result& /*result*/) override {
    const TargetInference& target = inference_.targets.at(0);
    check_coefficients(data, std::span(target.coefficients).subspan(1));
    check_covariance_options(std::span(target.std_errors).subspan(1), 0);
  }

  PeerTask peer_task() override {
    if (x.memory == Memory::device) {
      return make_torch_task("errors", [this](std::span<const double> theirs, const PeerResult&) {
        expect_all_near("against ours, standard error", theirs, inference_.targets.at(0).std_errors,
                        kTorchTolerance);
      });
    }
    // With no intercept, the features' means make their errors a few per cent smaller.
    return least_squares_task([this](std::span<const double> values, const PeerResult&) {
      check_covariance_options(values, 0.1);
    });
  }

 private:
  /// An estimated error's own is at most the true one over the root of the degrees of freedom.
  void check_covariance_options(std::span<const double> errors, double slack) const {
    const double want = standard_error(data);
    expect_all_near("standard error", errors, std::vector(x.cols, want),
                    want * (slack + kStandardErrors * want / data.noise));
  }

  Inference inference_;
};

}  // namespace

std::vector<Case> standard_error_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const Input& input : selection.get_estimator_inputs({selection.gpu ? 0 : 1'000'000, 32})) {
    const auto judge_result = [input](const Result& result, const Ceilings& /*ceilings*/) {
      if (input.place != Place::device) return std::vector{faster_by(20, result)};
      if (input.small()) return std::vector{faster_by(2, result)};
      return std::vector{share_of_roofline(85, result), faster_by(2, result)};
    };
    cases.push_back({.work = "errors",
                     .input = input,
                     .prepare = preparing<StandardErrorJob>(input),
                     .targets = judge_result,
                     .flops = fit_flops(input),
                     .peers = {selection.gpu ? "torch" : "statsmodels"}});
  }
  return cases;
}

}  // namespace warpfit::bench
