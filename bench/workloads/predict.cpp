// A linear model's predictions.
#include "catalog.hpp"
#include "targets.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

class PredictJob final : public LinearJob {
 public:
  using LinearJob::LinearJob;

  void call(Context& context) override {
    predict(context, model_, x, problem.y);  // Over the noisy y.
    context.synchronize();
  }

  void check(Context& context, Context& /*reference*/, Result& /*result*/) override {
    check_predictions(data, problem, context);
  }

  PeerTask peer_task() override {
    PeerTask task = least_squares_task([this](std::span<const double> values, const PeerResult&) {
      expect_all_near("mean residual", values, std::vector(values.size(), 0.0), data.noise / 4);
    });
    task.fields["work"] = "predictions";
    return task;
  }

 private:
  LinearModel model_ = true_model(data);
};

}  // namespace

std::vector<Case> predict_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const Input& input :
       selection.given_inputs_or({{Place::host, {{8'000'000, 1}, {4'000'000, 8}, {250'000, 128}}}},
                                 {{Place::device, widths({1, 8, 21, 128, 777})}})) {
    cases.push_back({.work = "predict",
                     .input = input,
                     .prepare = preparing<PredictJob>(input),
                     .flops = 2 * input.rows * input.features * input.targets});
    if (!selection.gpu) cases.back().peers = {"numpy"};
    if (input.place == Place::device && !input.small()) cases.back().targets = at_bandwidth;
  }
  return cases;
}

}  // namespace warpfit::bench
