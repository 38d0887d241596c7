// Checks of the mixed-precision solver that every backend must pass.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "least_squares/newton/mixed_precision_fit.hpp"
#include "support/fits.hpp"
#include "warpfit/ridge.hpp"

namespace warpfit::testing {

/// Host matrices, and a dataset of them in any memory.
template <class T>
class RegressionProblem {
 public:
  RegressionProblem(Index rows, Index features, Index targets = 1, Arrangement arrangement = {},
                    double noise = 1)
      : x(TestMatrix<T>::random(rows, features, arrangement)),
        y(noisy_targets(x, targets, arrangement, noise)) {}

  /// Adds weights from 0 to 4.
  void add_weights() { weights = std::make_unique<TestMatrix<T>>(counting_weights<T>(x.rows())); }

  /// Mixes the first feature into the others, which gives each pair about that correlation.
  void correlate_features(double correlation) {
    for (Index row = 0; row < x.rows(); ++row) {
      for (Index j = 1; j < x.cols(); ++j) {
        const double spread = 0.5 + static_cast<double>(j % 4);
        x(row, j) = static_cast<T>(std::sqrt(1 - correlation) * x(row, j) / spread +
                                   std::sqrt(correlation) * 2 * x(row, 0));
      }
    }
  }

  Dataset get_host_dataset() {
    return {x.view(), y.view(), weights ? InputView(weights->view()) : InputView()};
  }

  /// Copies the matrices, padding included, to the context's memory.
  Dataset upload(Context& context) {
    const auto upload_matrix = [&](TestMatrix<T>& matrix) -> InputView {
      const std::span<T> storage = matrix.storage();
      copies_.push_back(context.upload(MatrixView<T>::column(storage.data(), std::ssize(storage))));
      return matrix.view_at(copies_.back().data(), copies_.back().memory());
    };
    return {upload_matrix(x), upload_matrix(y), weights ? upload_matrix(*weights) : InputView()};
  }

  /// The fit from double-double moments on the CPU. Call it before `upload`.
  RidgeFit fit_reference(bool intercept, double alpha) {
    Context cpu(Device::cpu(), {.threads = 1});
    LeastSquaresOptions options{.intercept = intercept, .form = Form::careful};
    if (weights) options.weights = weights->view();
    if (alpha > 0) return fit_ridge(cpu, x.view(), y.view(), {.alpha = alpha, .data = options});
    const LeastSquaresFit fit = fit_least_squares(cpu, x.view(), y.view(), options);
    return {.model = fit.model,
            .rows_used = fit.rows_used,
            .r_squared = fit.r_squared,
            .rmse = fit.rmse};
  }

  TestMatrix<T> x;
  TestMatrix<T> y;
  std::unique_ptr<TestMatrix<T>> weights;

 private:
  std::vector<Matrix<T>> copies_;
};

/// Expects the solver to succeed, with 13 digits of `expected`.
inline void expect_certified_fit(const std::optional<LeastSquaresFit>& actual,
                                 const RidgeFit& expected) {
  if (!actual) FAIL() << "the solver fell back";
  EXPECT_EQ(actual->status, FitStatus::ok);
  EXPECT_EQ(actual->rows_used, expected.rows_used);
  EXPECT_GE(actual->digits, 12.9);
  EXPECT_TRUE(all_close(actual->model.coefficients, expected.model.coefficients, 1e-13));
  EXPECT_TRUE(all_close(actual->model.intercepts, expected.model.intercepts, 5e-13));
  EXPECT_TRUE(all_close(actual->rmse, expected.rmse, 1e-13));
  // R squared is one less a ratio, so its error is absolute.
  for (std::size_t target = 0; target < expected.r_squared.size(); ++target) {
    EXPECT_NEAR(actual->r_squared.at(target), expected.r_squared[target], 1e-13);
  }
}

/// Compares both passes over `data`, which holds the values of `problem`, with plain loops. The
/// Gram matrix has about `max_gram_roundoffs` unit roundoffs of error at a unit diagonal.
template <class T>
void expect_passes_match_loops(MixedPrecisionBackend& backend, RegressionProblem<T>& problem,
                               const Dataset& data, std::optional<double> max_gram_roundoffs) {
  const Index features = problem.x.cols();
  const DatasetScaling scaling = backend.estimate_scaling(data, true);
  const auto get_weight = [&](Index row) -> double {
    return problem.weights ? (*problem.weights)(row, 0) : 1;
  };
  const auto get_shifted = [&](Index row, Index j) {
    return (j < features ? problem.x(row, j) : problem.y(row, j - features)) -
           scaling.columns[j].shift;
  };

  std::vector<double> shifts(data.columns());
  std::vector<double> coefficients(features);
  for (Index j = 0; j < data.columns(); ++j) shifts[j] = scaling.columns[j].shift;
  for (Index j = 0; j < features; ++j) coefficients[j] = std::sin(static_cast<double>(j + 1));
  const ResidualModel model{data.y.cols - 1, shifts, coefficients, 0.25};
  std::vector<long double> products(features);
  std::array<long double, ResidualTotals::kValueCount> sums{};
  for (Index row = 0; row < data.rows(); ++row) {
    const double w = get_weight(row);
    const double t = get_shifted(row, features + model.target);
    double r = t - model.intercept;
    for (Index j = 0; j < features; ++j) r -= get_shifted(row, j) * coefficients[j];
    for (Index j = 0; j < features; ++j) products[j] += w * r * get_shifted(row, j);
    const std::array terms{w * r, w * r * r, w * t, w * t * t, w, w > 0 ? 1.0 : 0.0};
    std::ranges::transform(sums, terms, sums.begin(), std::plus());
  }
  const auto [actual_products, totals] = backend.compute_gradient(data, model);
  EXPECT_TRUE(all_close(actual_products, {products.begin(), products.end()}, 1e-13));
  EXPECT_TRUE(all_close({totals.residuals, totals.residual_squares, totals.targets,
                         totals.target_squares, totals.weights, totals.row_count},
                        {sums.begin(), sums.end()}, 1e-13));
  if (!max_gram_roundoffs) return;

  const Index order = data.columns() + 1;
  std::vector<double> expected(order * order);
  std::vector<double> z(order);
  for (Index row = 0; row < data.rows(); ++row) {
    for (Index j = 0; j < order; ++j) {
      const Index source = j < features ? j : j - 1;
      z[j] = std::sqrt(get_weight(row) * scaling.weight_scale) *
             (j == features ? 1 : get_shifted(row, source) * scaling.columns[source].scale);
      for (Index k = 0; k <= j; ++k) expected[j * order + k] += z[j] * z[k];
    }
  }
  const ApproximateGram gram = backend.compute_approximate_gram(data, scaling);
  ASSERT_EQ(gram.products.order, order);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double norms = std::sqrt(expected[i * order + i] * expected[j * order + j]);
      ASSERT_NEAR(gram.products(i, j), expected[i * order + j],
                  *max_gram_roundoffs * gram.unit_roundoff * norms)
          << "entry " << i << ", " << j;
    }
  }
}

/// A change to a problem of at least 200 rows and 6 features that the solver must not certify.
struct UnsupportedInput {
  const char* name;
  void (*apply)(RegressionProblem<double>& problem);
};

template <class GetValue>
void set_feature(RegressionProblem<double>& problem, Index feature, GetValue get_value) {
  for (Index row = 0; row < problem.x.rows(); ++row) problem.x(row, feature) = get_value(row);
}

inline std::vector<UnsupportedInput> list_unsupported_inputs() {
  using Problem = RegressionProblem<double>;
  // The scaling's sample holds row 0, and not the last row.
  return {
      {"sampled NaN", [](Problem& p) { p.x(0, 1) = kNaN; }},
      {"NaN", [](Problem& p) { p.x(p.x.rows() - 1, 1) = kNaN; }},
      {"infinite target", [](Problem& p) { p.y(p.x.rows() - 1, 0) = kInfinity; }},
      {"overflow", [](Problem& p) { p.x(p.x.rows() - 1, 2) = 1e60; }},
      {"negative weight",
       [](Problem& p) {
         p.add_weights();
         (*p.weights)(p.x.rows() - 1, 0) = -1e-300;
       }},
      {"zero weights",
       [](Problem& p) {
         p.add_weights();
         std::ranges::fill(p.weights->storage(), 0.0);
       }},
      {"constant feature", [](Problem& p) { set_feature(p, 3, [](Index) { return 0.1; }); }},
      {"constant target", [](Problem& p) { std::ranges::fill(p.y.storage(), 0.1); }},
      {"tiny feature",
       [](Problem& p) { set_feature(p, 3, [&](Index row) { return 1e-200 * p.x(row, 3); }); }},
      {"singular",
       [](Problem& p) {
         set_feature(p, 5, [&](Index row) { return 0.3 * p.x(row, 0) - 1.7 * p.x(row, 4); });
       }},
      {"all levels of a category",
       [](Problem& p) {
         for (Index level = 0; level < 3; ++level) {
           set_feature(p, level, [&](Index row) { return row % 3 == level ? 1 : 0; });
         }
       }},
      {"ill-conditioned", [](Problem& p) { p.correlate_features(1 - 1e-7); }},
      {"offset within rounding",
       [](Problem& p) { set_feature(p, 1, [&](Index row) { return 4e15 + p.x(row, 1); }); }},
      {"target outlier with its own indicator",
       [](Problem& p) {
         set_feature(p, 0, [](Index row) { return row == 0 ? 1 : 0; });
         p.y(0, 0) = 1e25;
       }},
  };
}

/// Expects a fit of coefficients alone to give the bits, or the error, of a full fit.
inline void expect_exact_path_result(Context& context, const Dataset& data) {
  LeastSquaresOptions options;
  if (data.weighted()) options.weights = data.weights;
  std::vector<double> terms[2];
  std::vector<Index> aliased[2];
  std::string messages[2];
  for (const int index : {0, 1}) {
    options.coefficients_only = index == 1;
    messages[index] = message_of<InvalidArgument>([&] {
      const LeastSquaresFit fit = fit_least_squares(context, data.x, data.y, options);
      terms[index] = all_terms(fit.model);
      aliased[index] = fit.aliased;
      EXPECT_EQ(fit.moments == nullptr, options.coefficients_only);
    });
  }
  EXPECT_EQ(messages[1], messages[0]);
  EXPECT_EQ(terms[1], terms[0]);
  EXPECT_EQ(aliased[1], aliased[0]);
}

}  // namespace warpfit::testing
