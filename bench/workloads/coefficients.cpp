// Least squares for the coefficients alone, which may use the mixed-precision solver.
#include "catalog.hpp"
#include "targets.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

// The baseline is the full fit of the same rows.
class CoefficientsJob final : public LinearJob {
 public:
  using LinearJob::LinearJob;

  void call(Context& context) override {
    fit_ = fit_least_squares(context, x, y, {.coefficients_only = true});
  }
  void call_baseline(Context& context) override { full_fit_ = fit_least_squares(context, x, y); }

  void check(Context& context, Context& /*reference*/, Result& /*result*/) override {
    check_coefficients(data, fit_.model.coefficients);
    call_baseline(context);
    // The coefficients are near one, and each fit has 13 digits.
    constexpr double kTolerance = 1e-12;
    expect_all_near("against the full fit, coefficient", fit_.model.coefficients,
                    full_fit_.model.coefficients, kTolerance);
    expect_all_near("against the full fit, RMSE", fit_.rmse, full_fit_.rmse, kTight * data.noise);
  }

  PeerTask peer_task() override {
    return least_squares_task([this](std::span<const double> values, const PeerResult& peer) {
      check_coefficients(data, values, peer.sums == ScalarType::float32 ? 0.05 : 0);
    });
  }

 private:
  LeastSquaresFit fit_;
  LeastSquaresFit full_fit_;
};

std::vector<Target> list_coefficient_targets(const Input& input, const Result& result,
                                             const Ceilings& /*ceilings*/) {
  const bool is_float32 = input.type == ScalarType::float32;
  if (input.place == Place::device) {
    if (input.features != 1024) return {};
    return {share_of_roofline(is_float32 ? 200 : 100, result),
            faster_by(3, result, Peers::float64_sums)};
  }
  if (!is_float32) return {};
  return {faster_by(input.features <= 128 ? 1.5 : 1.2, result)};
}

}  // namespace

std::vector<Case> list_coefficient_cases(const Selection& selection) {
  const Placed shapes = selection.gpu
                            ? Placed{Place::device, widths({256, 512, 777, 1024})}
                            : Placed{Place::host, {{250'000, 128}, {100'003, 201}, {40'000, 512}}};
  std::vector<Case> cases;
  for (const Input& input : selection.inputs({shapes})) {
    cases.push_back({.work = "coefficients",
                     .input = input,
                     .prepare = preparing<CoefficientsJob>(input),
                     .targets = std::bind_front(list_coefficient_targets, input),
                     .flops = fit_flops(input),
                     .baseline = "full fit"});
    cases.back().peers = selection.gpu ? std::vector<std::string>{"cublas", "torch"}
                                       : std::vector<std::string>{"numpy"};
  }
  return cases;
}

}  // namespace warpfit::bench
