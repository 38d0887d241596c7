// Scaling::automatic: bounded features, rounding error, outliers and streams.
#include "unit/training/fixture.hpp"

namespace warpfit::testing {
namespace {

class AutomaticScaling : public TrainingTest {
 protected:
  /// Sets x to standard normal features and y to their sum plus noise of deviation 0.1.
  void generate_rows(Index row_count, Index feature_count) {
    x = TestMatrix<double>(row_count, feature_count);
    y = TestMatrix<double>(row_count, 1);
    std::mt19937_64 engine(1);
    std::normal_distribution<double> normal;
    for (Index row = 0; row < row_count; ++row) {
      y(row, 0) = 0.1 * normal(engine);
      for (Index j = 0; j < feature_count; ++j) y(row, 0) += x(row, j) = normal(engine);
    }
  }

  static TrainingOptions make_sgd_options(Index epochs) {
    return {.learning_rate = 0.01, .epochs = epochs, .batch_size = 1, .loss_factor = 0.5};
  }

  /// Trains one epoch on each chunk in turn, through the model's file.
  DescentFit train_stream(TrainingOptions options, Index chunk_rows) {
    options.incremental = true;
    DescentFit fit;
    for (Index row = 0; row < x.rows(); row += chunk_rows) {
      fit = fit_descent(context, MatrixView<double>::row_major(&x(row, 0), chunk_rows, x.cols()),
                        MatrixView<double>::row_major(&y(row, 0), chunk_rows, 1),
                        {.training = options});
      options.resume = deserialize_network(serialize(fit.state));
    }
    return fit;
  }

  template <class Model>
  double compute_rmse(const Model& model) {
    return root_mean_squared_error(context, model, x.view(), y.view())[0];
  }
};

TEST_F(AutomaticScaling, EqualsStandardScalingOnOrdinaryData) {
  for (const Loss loss : {Loss::squared, Loss::huber}) {
    EXPECT_EQ(network({.epochs = 1, .loss = loss}).model.layers,
              network({.epochs = 1, .loss = loss, .scaling = Scaling::standard}).model.layers);
  }
}

TEST_F(AutomaticScaling, RareIndicatorDoesNotDestabilizeSgd) {
  generate_rows(2000, 3);
  for (Index row = 0; row < x.rows(); ++row) {
    const double indicator = row % 1000 == 7 ? 1 : 0;
    y(row, 0) += indicator - std::exchange(x(row, 2), indicator);
  }
  TrainingOptions options = make_sgd_options(5);
  const DescentFit fit = descent(options);
  ASSERT_NE(fit.status, TrainingStatus::diverged);
  EXPECT_LT(fit.rmse[0], 0.11);
  options.scaling = Scaling::standard;
  EXPECT_EQ(descent(options).status, TrainingStatus::diverged);
}

TEST_F(AutomaticScaling, ManyFeaturesDoNotDestabilizeSgd) {
  generate_rows(1000, 300);
  const DescentFit fit = descent(make_sgd_options(10));
  ASSERT_NE(fit.status, TrainingStatus::diverged);
  EXPECT_GT(fit.r_squared[0], 0.99);
}

TEST_F(AutomaticScaling, RoundingErrorIsNotAmplified) {
  const std::pair<double, double> values[] = {
      {0.3, 0.1 + 0.2}, {1, 1 + 5e-15}, {0.3F, std::nextafter(0.3F, 1.0F)}, {3e20, 3e20 + 65536}};
  for (const Scaling scaling : {Scaling::automatic, Scaling::standard, Scaling::minmax}) {
    for (const auto& [low, high] : values) {
      SCOPED_TRACE(high);
      generate_rows(200, 2);
      for (Index row = 0; row < x.rows(); ++row) {
        y(row, 0) -= std::exchange(x(row, 1), row % 2 == 0 ? low : high);
      }
      const NetworkFit deep = network({.epochs = 2, .scaling = scaling});
      const DescentFit linear = descent({.scaling = scaling});
      for (Index row = 0; row < x.rows(); ++row) x(row, 1) = 1.01 * low;
      EXPECT_NEAR(compute_rmse(deep.model), deep.rmse[0], 0.02);
      EXPECT_NEAR(compute_rmse(linear.model), linear.rmse[0], 0.02);
    }
  }
}

TEST_F(AutomaticScaling, RobustLossesResistAnOutlier) {
  for (const double outlier : {1e3, -999999.0, 9.97e36}) {
    for (const Loss loss : {Loss::huber, Loss::absolute}) {
      SCOPED_TRACE(outlier);
      generate_rows(500, 2);
      y(45, 0) = outlier;
      TrainingOptions sgd = make_sgd_options(1);
      sgd.loss = loss;
      for (const DescentFit& fit :
           {descent({.loss = loss}), train_stream(sgd, 100), train_stream(sgd, 1)}) {
        ASSERT_NE(fit.status, TrainingStatus::diverged);
        EXPECT_THAT(fit.model.coefficients, ::testing::Each(::testing::DoubleNear(1, 0.2)));
      }
    }
  }
}

TEST_F(AutomaticScaling, FollowsAnOrderedStreamInAnyUnits) {
  double unscaled_rmse = 0;
  for (const double unit : {1.0, 1e-4, 1e6}) {
    for (const Index chunk_rows : {1, 2, 100}) {
      SCOPED_TRACE(::testing::Message() << unit << ' ' << chunk_rows);
      generate_rows(1000, 2);
      for (Index row = 0; row < x.rows(); ++row) {
        const double time = static_cast<double>(row - 500) / 300;
        y(row, 0) += time - std::exchange(x(row, 0), unit * time);
      }
      TrainingOptions unscaled = make_sgd_options(1);
      unscaled.scaling = Scaling::none;
      if (unit == 1) unscaled_rmse = compute_rmse(train_stream(unscaled, chunk_rows).model);
      EXPECT_LE(compute_rmse(train_stream(make_sgd_options(1), chunk_rows).model), unscaled_rmse);
    }
  }
}

TEST_F(AutomaticScaling, MergedStatisticsEqualThoseOfAllRows) {
  generate_rows(300, 1);
  const ScalingStatistics expected = descent(make_sgd_options(1)).state.statistics;
  const ScalingStatistics actual = train_stream(make_sgd_options(1), 3).state.statistics;
  EXPECT_EQ(actual.rows, 300);
  EXPECT_NEAR(actual.features.at(0).mean, expected.features.at(0).mean, 1e-14);
  EXPECT_NEAR(actual.targets.at(0).deviation, expected.targets.at(0).deviation, 1e-14);
  EXPECT_EQ(actual.features.at(0).maximum, expected.features.at(0).maximum);
}

TEST_F(AutomaticScaling, InvalidStatisticsAreRejected) {
  NetworkModel model = network({.epochs = 1}).model;
  model.statistics.features.pop_back();
  EXPECT_THROW(network({.resume = model}), InvalidArgument);
}

}  // namespace
}  // namespace warpfit::testing
