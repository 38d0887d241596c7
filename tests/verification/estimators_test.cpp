// Quantile, Huber, elastic-net and two-stage fits on the device, against the CPU.
#include "fixture.hpp"
#include "support/fits.hpp"

namespace warpfit::testing {
namespace {

using Results = std::vector<std::vector<double>>;

void add_results(Results& results, const EstimatorFit& fit) {
  EXPECT_EQ(fit.status, FitStatus::ok);
  results.insert(results.end(),
                 {all_terms(fit.model), fit.inference.targets.back().std_errors, fit.rmse});
}

class EstimatorsOnDevice : public DeviceTest {
 protected:
  // `study(context, x, y, how to read them)` gives lists of numbers.
  template <class T, class Study>
  void expect_same(Index rows, Index features, Arrangement arrangement, Memory memory,
                   Study study) {
    auto x = TestMatrix<T>::random(rows, features, arrangement);
    auto y = noisy_targets(x, 1, arrangement);
    auto weights = counting_weights<T>(rows, arrangement);
    for (Index row = 0; row < rows; ++row) x(row, 0) += x(row, features - 1);
    y(5, 0) = 1e6;
    const Results want = study(reference(), x.view(), y.view(), {.weights = weights.view()});
    Placed<T> there_x(context(), x, memory);
    Placed<T> there_y(context(), y, memory);
    Placed<T> there_weights(context(), weights, memory);
    const Results got =
        study(context(), there_x.view(), there_y.view(), {.weights = there_weights.view()});
    for (std::size_t i = 0; i < want.size(); ++i)
      EXPECT_TRUE(all_close(got[i], want[i], 1e-8)) << i;
  }
};

Results study_quantiles(Context& context, const InputView& x, const InputView& y,
                        const LeastSquaresOptions& data) {
  const QuantileFit fit = fit_quantile(context, x, y, {.quantile = 0.3, .data = data});
  Results results{fit.objectives};
  add_results(results, fit);
  return results;
}

Results study_penalties(Context& context, const InputView& x, const InputView& y,
                        const LeastSquaresOptions& data) {
  const ElasticNetValidation net =
      cross_validate_elastic_net(context, x, y, {.folds = {2}, .data = data});
  return {net.rmse, all_terms(net.path.back().model),
          all_terms(fit_quantile(context, x, y, {.alpha = 0.1, .data = data}).model)};
}

Results study_huber(Context& context, const InputView& x, const InputView& y,
                    const LeastSquaresOptions& data) {
  const HuberFit fit = fit_huber(context, x, y, {.data = data});
  Results results{fit.scales};
  add_results(results, fit);
  return results;
}

Results study_stages(Context& context, const InputView& x, const InputView& y,
                     const LeastSquaresOptions& data) {
  std::vector<std::int64_t> ids(x.rows);
  for (Index row = 0; row < x.rows; ++row) ids[row] = row % 11;
  Results results;
  for (const InferenceOptions& errors : {InferenceOptions{}, InferenceOptions{Covariance::hc1},
                                         InferenceOptions{Covariance::cluster, 0.95, ids}}) {
    const TwoStageFit fit = fit_two_stage(context, x, y, {{0}, {1, x.cols - 1}, errors, data});
    add_results(results, fit);
    results.push_back({fit.first_stages.at(0).f_statistic});
  }
  return results;
}

TEST_F(EstimatorsOnDevice, Quantiles) {
  expect_same<double>(331, 9, kArrangements[4], Memory::device, study_quantiles);
}

TEST_F(EstimatorsOnDevice, PenaltiesOfHostRows) {
  expect_same<float>(90, 3, kArrangements[2], Memory::host, study_penalties);
}

TEST_F(EstimatorsOnDevice, Huber) {
  expect_same<float>(77, 2, kArrangements[3], Memory::device, study_huber);
}

TEST_F(EstimatorsOnDevice, TwoStages) {
  expect_same<double>(150, 5, kArrangements[2], Memory::device, study_stages);
}

// Whole fits of this many rows would take the emulator too long.
TEST_F(EstimatorsOnDevice, StepsOfBlocksThatLoop) {
  expect_same<double>(rows_to_fill_device(20), 2, {}, Memory::device,
                      [](Context& context, const InputView& x, const InputView& y,
                         const LeastSquaresOptions& data) {
                        const QuantileFit fit = fit_quantile(
                            context, x, y, {.alpha = 1e-3, .max_iterations = 2, .data = data});
                        return Results{all_terms(fit.model), fit.objectives, fit.duality_gaps};
                      });
}

TEST_F(EstimatorsOnDevice, ATargetOfZerosTakesNoStep) {
  TestMatrix<double> x{{1}, {2}, {4}, {8}};
  TestMatrix<double> y{{0}, {0}, {0}, {0}};
  const std::vector<double> zeros{0, 0};
  EXPECT_EQ(all_terms(fit_quantile(context(), x.view(), y.view()).model), zeros);
  EXPECT_EQ(all_terms(fit_huber(context(), x.view(), y.view()).model), zeros);
}

}  // namespace
}  // namespace warpfit::testing
