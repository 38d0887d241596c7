// One full-batch step of linear descent.
#include "catalog.hpp"
#include "targets.hpp"
#include "warpfit/training.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

class GradientStepJob final : public LinearJob {
 public:
  using LinearJob::LinearJob;

  void call(Context& context) override { descend(context, 1 + kSteps); }

  void check(Context& context, Context& /*reference*/, Result& /*result*/) override {
    expect_all_near("against least squares, coefficient", fit_.model.coefficients,
                    fit_least_squares(context, x, y).model.coefficients,
                    1e-4 + 0.01 * standard_error(data));
  }

  /// No call takes one step and nothing else, so this is what more steps add to a call.
  std::vector<double> time(Context& context, int calls) override {
    const double one_step = median(time_calls(calls, [&] { descend(context, 1); }));
    std::vector<double> seconds = Job::time(context, calls);
    for (double& each : seconds) each = (each - one_step) / kSteps;
    return seconds;
  }

 private:
  static constexpr Index kSteps = 40;

  /// On standardised, independent features, this rate halves the error at each step.
  void descend(Context& context, Index steps) {
    fit_ = fit_descent(context, x, y,
                       {.training = {.learning_rate = 0.25, .epochs = steps, .precision = x.type}});
  }

  DescentFit fit_;
};

}  // namespace

std::vector<Case> gradient_step_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const Input& input : selection.inputs({{selection.own_memory(), widths({1, 16, 50})}})) {
    // The steps read a scaled copy, whose layout is the same for any input.
    if (input.layout != Layout::row_major) continue;
    cases.push_back({.work = "gd-step",
                     .input = input,
                     .prepare = preparing<GradientStepJob>(input),
                     .flops = 4 * input.rows * input.features});
    if (selection.gpu) cases.back().targets = at_bandwidth;
  }
  return cases;
}

}  // namespace warpfit::bench
