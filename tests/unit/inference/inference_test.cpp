#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "expected.hpp"

namespace warpfit::testing {
namespace {

constexpr Covariance kKinds[] = {Covariance::classical, Covariance::hc0, Covariance::hc1,
                                 Covariance::hc2,       Covariance::hc3, Covariance::cluster,
                                 Covariance::hac};

// The second target is the one that statsmodels fitted.
struct Study : Sample {
  using Sample::Sample;

  void refit() { fit = fit_least_squares(context, x.view(), y.view(), options); }

  Inference infer_with(Covariance kind) {
    InferenceOptions asked{.covariance = kind, .level = 0.9, .rows = {options.weights, order}};
    if (kind == Covariance::cluster) asked.clusters = clusters;
    if (kind == Covariance::hac) asked.lags = 3;
    return infer(context, fit, x.view(), y.view(), asked);
  }

  Diagnostics diagnostics() {
    return diagnose(context, fit, x.view(), y.view(), {options.weights, order});
  }

  Numbers intervals(const LinearModel& model, TestMatrix<double>& rows, Interval kind) {
    TestMatrix<double> out(rows.rows(), 6);
    // statsmodels' intervals are for a weight of one.
    TestMatrix<double> ones(rows.rows(), 1);
    std::ranges::fill(ones.storage(), 1);
    predict_interval(context, model, rows.view(), out.view(), {kind, 0.9, ones.view()});
    return {out(0, 3), out(0, 4), out(0, 5), out(1, 3), out(1, 4), out(1, 5)};
  }

  void expect_statsmodels(const std::string& name) {
    refit();
    for (const Covariance kind : kKinds) {
      const std::string key = name + '.' + std::string(covariance_name(kind));
      SCOPED_TRACE(key);
      const Inference inference = infer_with(kind);
      const TargetInference& got = inference.targets[1];
      EXPECT_TRUE(each_close(got.coefficients, expected(name + ".coefficients"), 1e-11));
      EXPECT_TRUE(each_close(
          joined({got.std_errors, got.t_values, got.p_values, got.conf_low, got.conf_high}),
          expected(key + ".tests"), 1e-10));
      EXPECT_TRUE(each_close({got.f_statistic, got.f_p_value}, expected(key + ".f"), 1e-10));
      EXPECT_TRUE(each_close({got.residual_sd, got.r_squared, got.adjusted_r_squared,
                              got.log_likelihood, got.aic, got.bic},
                             expected(name + ".measures"), 1e-12));
      EXPECT_TRUE(each_close({inference.vif.begin() + options.intercept, inference.vif.end()},
                             expected(name + ".vif"), 1e-11));
      EXPECT_TRUE(all_close(covariance_matrix(fit.model, inference, 1),
                            expected(key + ".covariance"), 1e-11));

      fit.model.uncertainty = inference.uncertainty;
      const LinearModel loaded = deserialize_model(serialize(fit.model));
      EXPECT_EQ(loaded, fit.model);
      TestMatrix<double> rows = expected_matrix("x_new", 3);
      EXPECT_TRUE(all_close(intervals(loaded, rows, Interval::confidence),
                            expected(key + ".confidence"), 1e-11));
      EXPECT_TRUE(all_close(intervals(loaded, rows, Interval::prediction),
                            expected(key + ".prediction"), 1e-11));
    }
    const Diagnostics got = diagnostics();
    const auto residuals = got.residuals.begin() + x.rows();
    EXPECT_TRUE(all_close({residuals, residuals + kRows}, expected(name + ".residuals"), 1e-12));
    EXPECT_TRUE(all_close({got.leverage.begin(), got.leverage.begin() + kRows},
                          expected(name + ".leverage"), 1e-12));
    EXPECT_TRUE(all_close({got.durbin_watson[1]}, expected(name + ".durbin_watson"), 1e-12));
  }

  std::vector<std::int64_t> clusters{expected("clusters").begin(), expected("clusters").end()};
  std::vector<Index> order{expected("order").begin(), expected("order").end()};
  LeastSquaresOptions options;
  LeastSquaresFit fit;
};

bool all_nan(const Numbers& values) {
  return !values.empty() && std::ranges::all_of(values, [](double v) { return std::isnan(v); });
}

TEST(Inference, MatchesStatsmodels) {
  for (const Form form : {Form::automatic, Form::careful}) {
    Study study;
    study.options.form = form;
    study.expect_statsmodels("plain");
    study.options.degrees = {2, 1, 1};
    study.expect_statsmodels("degrees");
    study.options.degrees = {};
    study.options.weights = study.weights.view();
    study.expect_statsmodels("weighted");
    study.options.intercept = false;
    study.expect_statsmodels("no_intercept");
  }
}

TEST(Inference, RowsThatDoNotCountLeaveNoGapAndNoCluster) {
  Study study(3);
  for (Index row = 40; row < 43; ++row) {
    study.x(row, 0) = study.x(row, 1) = study.x(row, 2) = study.y(row, 0) = study.y(row, 1) = 1e6;
    study.weights(row, 0) = 1;
    study.clusters.push_back(row);
    study.order.insert(study.order.begin() + row - 30, row);
  }
  study.weights(40, 0) = 0;
  study.x(41, 2) = kNaN;
  study.y(42, 0) = kNaN;
  study.options = {.missing = Missing::drop_row, .weights = study.weights.view()};
  study.expect_statsmodels("weighted");

  const Diagnostics got = study.diagnostics();
  EXPECT_EQ(got.leverage[40], 0);
  EXPECT_TRUE(std::isfinite(got.residuals[40]));
  EXPECT_TRUE(all_nan({got.leverage[41], got.leverage[42], got.residuals[43 + 42]}));
}

TEST(Inference, AnAccumulatedFitHasTheSameErrors) {
  Study study;
  Accumulator rows;
  for (const Index first : {0, 20}) {
    rows.add(study.context, MatrixView<double>::row_major(&study.x(first, 0), 20, 3),
             MatrixView<double>::row_major(&study.y(first, 0), 20, 2),
             MatrixView<double>::column(&study.weights(first, 0), 20));
  }
  const TargetInference got = infer(rows.solve(study.context), 0.9).targets[1];
  EXPECT_TRUE(
      each_close(joined({got.std_errors, got.t_values, got.p_values, got.conf_low, got.conf_high}),
                 expected("weighted.classical.tests"), 1e-10));
  EXPECT_TRUE(all_close({got.log_likelihood}, {expected("weighted.measures")[3]}, 1e-12));
}

// Each change leaves the span of the terms as it was, and multiplies the last error by `factor`.
TEST(Inference, UnitsOffsetsAndCollinearityCostNoDigits) {
  struct Change {
    double unit = 1;
    double target_unit = 1;
    double offset = 0;
    double share = 1;
  };
  for (const Change change :
       {Change{.unit = 0x1p900}, Change{.unit = 0x1p-900}, Change{0x1p-700, 0x1p-900},
        Change{0x1p700, 0x1p900}, Change{.offset = 0x1p36}, Change{.share = 0x1p-34}}) {
    Study study;
    TestMatrix<double> rows = expected_matrix("x_new", 3);
    for (TestMatrix<double>* x : {&study.x, &rows}) {
      for (Index i = 0; i < x->rows(); ++i) {
        const double mixed = change.share * (*x)(i, 2) + (change.share < 1 ? (*x)(i, 0) : 0);
        (*x)(i, 2) = (mixed + change.offset) * change.unit;
      }
    }
    for (double& value : study.y.storage()) value *= change.target_unit;
    study.refit();
    const double factor = change.target_unit / change.unit / change.share;
    for (const Covariance kind : kKinds) {
      const std::string key = "plain." + std::string(covariance_name(kind));
      SCOPED_TRACE(::testing::Message() << key << ' ' << factor << ' ' << change.offset);
      const Inference got = study.infer_with(kind);
      EXPECT_TRUE(each_close({got.targets[1].std_errors[3] / factor, got.targets[1].f_statistic},
                             {expected(key + ".tests")[3], expected(key + ".f")[0]}, 1e-11));
      study.fit.model.uncertainty = got.uncertainty;
      const Numbers ends = study.intervals(deserialize_model(serialize(study.fit.model)), rows,
                                           Interval::confidence);
      const Numbers& want = expected(key + ".confidence");
      EXPECT_TRUE(
          all_close({(ends[2] - ends[1]) / change.target_unit}, {want[2] - want[1]}, 1e-11));
    }
    EXPECT_TRUE(all_close(study.diagnostics().leverage, expected("plain.leverage"), 1e-12));
  }
}

TEST(Inference, AShiftedPolynomialKeepsItsLeadingError) {
  Study near;
  Study far;
  for (Index row = 0; row < Study::kRows; ++row) far.x(row, 2) += 100;
  for (Study* study : {&near, &far}) {
    study->options.degrees = {1, 1, 5};
    study->refit();
  }
  ASSERT_GT(far.fit.condition, 1e6);
  for (const Covariance kind : kKinds) {
    EXPECT_TRUE(all_close({far.infer_with(kind).targets[0].std_errors.back()},
                          {near.infer_with(kind).targets[0].std_errors.back()}, 1e-11));
  }
  EXPECT_TRUE(all_close(far.diagnostics().residuals, near.diagnostics().residuals, 1e-11));
}

TEST(Inference, AnAliasedTermIsUndefinedAndChangesNothingElse) {
  Study study(0, 1);
  for (Index row = 0; row < Study::kRows; ++row) {
    study.x(row, 3) = study.x(row, 2);
    study.x(row, 2) = study.x(row, 0) - study.x(row, 1);
  }
  study.refit();
  for (const Covariance kind : kKinds) {
    const Inference inference = study.infer_with(kind);
    const TargetInference& got = inference.targets[1];
    const Numbers& want = expected("plain." + std::string(covariance_name(kind)) + ".tests");
    EXPECT_TRUE(each_close({got.std_errors[0], got.std_errors[4]}, {want[0], want[3]}, 1e-11));
    EXPECT_TRUE(all_nan({got.coefficients[3], got.std_errors[3], got.p_values[3], inference.vif[3],
                         covariance_matrix(study.fit.model, inference)[3]}));
    EXPECT_EQ(inference.df_residual, 36);
  }
  study.options.minimum_norm = true;
  study.refit();
  const TargetInference least = study.infer_with(Covariance::hc1).targets[1];
  const Numbers& reduced = expected("plain.hc1.tests");
  EXPECT_TRUE(
      each_close({least.std_errors[0], least.std_errors[4]}, {reduced[0], reduced[3]}, 1e-11));
  EXPECT_TRUE(all_nan({least.std_errors[1], least.std_errors[2], least.std_errors[3]}));
  EXPECT_TRUE(each_close({least.f_statistic, least.f_p_value}, expected("plain.hc1.f"), 1e-10));
}

TEST(Inference, ALeverageOfOneSpoilsOnlyTheTermThatItPins) {
  Study study(1, 1);
  for (Index row = 0; row < 41; ++row) study.x(row, 3) = row == 40 ? 1 : 0;
  study.x(40, 0) = study.x(40, 1) = study.x(40, 2) = study.y(40, 0) = study.y(40, 1) = 2;
  study.order.clear();
  study.refit();
  EXPECT_NEAR(study.diagnostics().leverage[40], 1, 1e-13);
  for (const Covariance kind : {Covariance::hc2, Covariance::hc3}) {
    const TargetInference got = study.infer_with(kind).targets[1];
    const Numbers& want = expected("plain." + std::string(covariance_name(kind)) + ".tests");
    EXPECT_TRUE(each_close({got.std_errors.begin(), got.std_errors.end() - 1},
                           {want.begin(), want.begin() + 4}, 1e-11));
    EXPECT_TRUE(all_nan({got.std_errors[4], got.f_statistic}));
  }
}

TEST(Inference, ARowThatItsWeightPinsSpoilsEveryTermThatItMoves) {
  Study study;
  study.weights(3, 0) = 1e22;
  study.options.weights = study.weights.view();
  study.refit();
  EXPECT_TRUE(all_nan(study.infer_with(Covariance::hc3).targets[0].std_errors));
}

TEST(Inference, WhatIsUndefinedIsNaN) {
  Study study;
  study.refit();
  for (auto& id : study.clusters) id = id < 0 ? 0 : 1;
  const Inference two = study.infer_with(Covariance::cluster);
  EXPECT_EQ(two.df_tests, 1);
  EXPECT_GT(two.targets[0].std_errors[1], 0);
  EXPECT_TRUE(all_nan({two.targets[0].f_statistic, two.vif[0]}));

  for (Index row = 0; row < Study::kRows; ++row) study.y(row, 0) = 0.1;
  study.refit();
  for (const Covariance kind : kKinds) {
    const TargetInference got = study.infer_with(kind).targets[0];
    EXPECT_EQ(got.std_errors, Numbers(4));
    EXPECT_TRUE(all_nan(joined({got.t_values,
                                got.p_values,
                                {got.r_squared, got.adjusted_r_squared, got.f_statistic, got.aic,
                                 study.diagnostics().durbin_watson[0]}})));
  }

  for (Index row = 4; row < Study::kRows; ++row) study.weights(row, 0) = 0;
  study.options.weights = study.weights.view();
  study.refit();
  for (const Covariance kind : {Covariance::classical, Covariance::hc3}) {
    const Inference saturated = study.infer_with(kind);
    const TargetInference& got = saturated.targets[1];
    EXPECT_FALSE(saturated.uncertainty);
    EXPECT_TRUE(
        all_nan(joined({got.std_errors,
                        got.conf_low,
                        covariance_matrix(study.fit.model, saturated),
                        {got.residual_sd, got.adjusted_r_squared, got.f_p_value, got.bic}})));
  }
}

TEST(Inference, WideFitsAgreeInBothPrecisions) {
  Context context(Device::cpu());
  auto x = TestMatrix<double>::random(400, 135);
  auto y = noisy_targets(x, 1);
  LeastSquaresFit fit = fit_least_squares(context, x.view(), y.view(), {.form = Form::careful});
  const Numbers in_float64 = infer(fit).targets[0].std_errors;
  fit.condition = 1e9;
  EXPECT_TRUE(each_close(in_float64, infer(fit).targets[0].std_errors, 1e-13));
}

// A mean's sandwich has a closed form. The rows fill several blocks, and one cluster spans two.
TEST(Inference, LongDataMatchesTheFormulaAtAnyThreadCount) {
  constexpr Index kRows = 900'000;
  constexpr Index kLags = 5;
  Numbers ones(kRows, 1);
  auto y = TestMatrix<double>::random(kRows, 1);
  const double mean = std::accumulate(y.storage().begin(), y.storage().end(), 0.0) / kRows;
  std::vector<std::int64_t> ids(kRows);
  Numbers sums(1000);
  double windows = 0;
  for (Index i = 0; i < kRows; ++i) {
    ids[i] = i % 2 == 0 ? 0 : i % 999;
    sums[ids[i]] += y(i, 0) - mean;
    for (Index lag = 0; lag <= std::min(i, kLags); ++lag) {
      const double weight = lag == 0 ? 1 : 2 - 2 * static_cast<double>(lag) / (kLags + 1);
      windows += weight * (y(i, 0) - mean) * (y(i - lag, 0) - mean);
    }
  }
  const double squares = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);

  const auto errors = [&](int threads) {
    Context context(Device::cpu(), {.threads = threads});
    const auto x = MatrixView<double>::column(ones.data(), kRows);
    const LeastSquaresFit fit = fit_least_squares(context, x, y.view(), {.intercept = false});
    const auto error = [&](const InferenceOptions& options) {
      return infer(context, fit, x, y.view(), options).targets[0].std_errors[0] * kRows;
    };
    return Numbers{error({.covariance = Covariance::cluster, .clusters = ids}),
                   error({.covariance = Covariance::hac, .lags = kLags})};
  };
  const Numbers got = errors(1);
  EXPECT_TRUE(each_close(got, {std::sqrt(squares * 999 / 998), std::sqrt(windows)}, 1e-10));
  EXPECT_EQ(got, errors(3));
}

TEST(Inference, RejectsBadArguments) {
  Study study;
  study.options.weights = study.weights.view();
  study.refit();
  const auto refuses = [](const char* words, auto call) {
    const std::string message = message_of<InvalidArgument>(call);
    EXPECT_NE(message.find(words), std::string::npos) << message;
  };
  const auto refuses_options = [&](const char* words, const InferenceOptions& options) {
    refuses(words,
            [&] { infer(study.context, study.fit, study.x.view(), study.y.view(), options); });
  };
  const RowOptions rows{study.weights.view()};
  const std::vector<std::int64_t> same(40, 7);
  refuses_options("at least 2 clusters", {Covariance::cluster, 0.9, same, 0, rows});
  refuses_options("has 0 ids", {.covariance = Covariance::cluster});
  refuses_options("set covariance to cluster", {.clusters = same});
  refuses_options("set covariance to hac", {.lags = 2});
  refuses_options("lags is -1", {.covariance = Covariance::hac, .lags = -1});
  refuses_options("lags is 40", {.covariance = Covariance::hac, .lags = 40});
  refuses_options("order holds 7", {.covariance = Covariance::hac, .rows = {.order = same}});
  refuses_options("level is 95", {.level = 95});
  refuses_options("not those of the fit", {.covariance = Covariance::hc0});
  study.y(3, 1) = kNaN;
  refuses_options("not those of the fit", {.covariance = Covariance::hc0, .rows = rows});
  refuses("x is 40 x 2",
          [&] { diagnose(study.context, study.fit, study.y.view(), study.y.view()); });
  refuses("fit has no moments", [] { infer({}); });
  refuses("'hc4'", [] { parse_covariance("hc4"); });
  refuses("target is 2", [&] { covariance_matrix(study.fit.model, infer(study.fit), 2); });

  LinearModel& model = study.fit.model;
  const auto predict_into_y = [&] {
    predict_interval(study.context, model, study.x.view(), study.y.view());
  };
  refuses("no uncertainty", predict_into_y);
  model.uncertainty = infer(study.fit).uncertainty;
  refuses("needs 3 and 6", predict_into_y);
  model.uncertainty = Uncertainty{.degrees_of_freedom = 1, .kept = {3}};
  refuses("see its kept", predict_into_y);
  refuses("see its kept", [&] { serialize(model); });
}

TEST(Inference, OpensAVersion2ModelWithIntervals) {
  TestMatrix<double> rows = expected_matrix("x_new", 3);
  const LinearModel model = load_model(source_path("tests/unit/data/version-2-intervals.model"));
  EXPECT_TRUE(all_close(Study().intervals(model, rows, Interval::prediction),
                        expected("degrees.hc3.prediction"), 1e-11));
}

}  // namespace
}  // namespace warpfit::testing
