#include <gtest/gtest.h>

#include "expected.hpp"

namespace warpfit::testing {
namespace {

TEST(Summary, ShowsErrorsTestsAndAliasedTerms) {
  Sample sample(0, 1);
  for (Index row = 0; row < Sample::kRows; ++row) sample.x(row, 3) = 2 * sample.x(row, 0);
  const auto y = MatrixView<double>::row_major(&sample.y(0, 1), Sample::kRows, 1, 2);
  LeastSquaresFit fit = fit_least_squares(sample.context, sample.x.view(), y);
  fit.model.feature_names = {"area", "価格", "red\x1b[31m", "twice"};
  fit.model.target_names = {"rent"};
  const Inference inference =
      infer(sample.context, fit, sample.x.view(), y, {.covariance = Covariance::hc1, .level = 0.9});
  EXPECT_EQ(to_text(summarize(fit, inference)), R"(Least squares fit of rent

  Term           Estimate   Std. error       t     P>|t|              5%        95%    VIF
  ────────────────────────────────────────────────────────────────────────────────────────
  intercept     -0.254723    1.35345     -0.19   0.8518        -2.53975    2.03030
  area          -0.316782    0.428225    -0.74   0.4642        -1.03975    0.406190   1.01
  価格          -0.301322    0.460526    -0.65   0.5171        -1.07883    0.476183   1.56
  red\x1b[31m    0.493411    0.0885049    5.57   2.6e-06 ***    0.343989   0.642834   1.57
  twice           aliased
  ────────────────────────────────────────────────────────────────────────────────────────
  *** p < 0.001   ** p < 0.01   * p < 0.05

  Residual SD      1.87292 on 36 degrees of freedom
  R²               0.235673, adjusted 0.171980
  F                11.9088 on 3 and 36 degrees of freedom, p = 1.4e-05
  Log-likelihood   -79.7504, AIC 167.501, BIC 174.256

  Errors           robust, HC1
  Rows             40 used
  Rank             4 of 5
  Aliased          'twice' is a multiple of 'area'
)");
  EXPECT_THROW(summarize(fit, {}), InvalidArgument);
}

TEST(Summary, ShowsAModelWithoutErrors) {
  const RidgeFit fit{.model = {.features = 1,
                               .targets = 2,
                               .intercepts = {1234567.8, -0.5},
                               .coefficients = {2.5, 1e-9, kNaN, 0},
                               .degrees = {2}},
                     .alphas = {0.5, 2},
                     .rows_used = 9,
                     .rows_dropped = 1,
                     .r_squared = {0.25, kNaN}};
  EXPECT_EQ(to_text(summarize(fit)), R"(Ridge fit of y1, y2

  Term                       y1          y2
  ─────────────────────────────────────────
  intercept   1234568             -0.500000
  x1                2.50000       undefined
  x1^2              1.00000e-09    0
  ─────────────────────────────────────────

  Alpha   0.5, 2
  R²      0.250000, undefined
  Rows    9 used, 1 dropped for a missing value
)");
  EXPECT_THROW(summarize(LinearModel{}), InvalidArgument);
}

TEST(Summary, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("é\n\t\xff\u202e\u202c"), "é\\n\\x09\\xff\\u202e\\u202c");
  EXPECT_EQ(display_width("価e\u0301"), 3);
}

}  // namespace
}  // namespace warpfit::testing
