// Least squares with a column that two others explain, against the fit without that column.
#include <fmt/core.h>

#include "catalog.hpp"
#include "targets.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

class AliasedJob final : public LinearJob {
 public:
  /// Makes the last feature the sum of the first two.
  AliasedJob(const Input& input, Machine& machine, Context& context) : LinearJob(input, machine) {
    others_.cols = last_;
    mix_into_column(context, last_, {1, 1});
  }

  void call(Context& context) override { fit_ = fit_least_squares(context, x, y); }
  void call_baseline(Context& context) override { plain_ = fit_least_squares(context, others_, y); }

  void check(Context& context, Context& /*reference*/, Result& result) override {
    result.form = note_of(fit_.form);
    if (fit_.aliased != std::vector{last_}) {
      throw WrongResult(
          fmt::format("{} terms are aliased, not the last alone", fit_.aliased.size()));
    }
    call_baseline(context);
    expect_all_near("against the plain fit, coefficient",
                    std::span(fit_.model.coefficients).first(last_), plain_.model.coefficients,
                    kTight * data.noise);
  }

  // The peer's solution has the minimum norm: the last coefficient adds to the first two.
  PeerTask peer_task() override {
    return make_torch_task("aliased", [this](std::span<const double> theirs, PeerResult& /*peer*/) {
      std::vector<double> slopes(theirs.begin() + (theirs.empty() ? 0 : 1), theirs.end());
      for (const int j : {0, 1}) slopes.at(j) += slopes.at(last_);
      slopes.back() = 0;
      expect_all_near("against ours, coefficient", slopes, fit_.model.coefficients,
                      kTorchTolerance);
    });
  }

 private:
  Index last_ = x.cols - 1;
  InputView others_ = x;
  LeastSquaresFit fit_;
  LeastSquaresFit plain_;
};

}  // namespace

std::vector<Case> aliased_cases(const Selection& selection) {
  const Shape shape{selection.gpu ? 0 : 1'000'000, 32};
  std::vector<Input> inputs = selection.inputs({{selection.own_memory(), {shape}}});
  const std::vector<Input> row_major = selection.get_estimator_inputs(shape);
  inputs.insert(inputs.end(), row_major.begin() + 1, row_major.end());
  std::vector<Case> cases;
  for (const Input& input : inputs) {
    cases.push_back({.work = "aliased",
                     .input = input,
                     .prepare = preparing<AliasedJob>(input),
                     .targets =
                         [](const Result& result, const Ceilings& /*ceilings*/) {
                           return std::vector{under_times_baseline(3, result),
                                              faster_by(2, result)};
                         },
                     .flops = fit_flops(input),
                     .baseline = "plain fit"});
    if (input.type != ScalarType::float64 || input.layout != Layout::row_major) continue;
    (selection.gpu ? cases.back().peers : cases.back().peers_on_request) = {"torch"};
  }
  return cases;
}

}  // namespace warpfit::bench
