#include "estimators/iv/first_stage.hpp"

#include <cmath>

#include "inference/distributions.hpp"

namespace warpfit {

// The regressors are whitened with the instruments last, so the test is of the trailing effects.
void test_first_stages_robustly(const LeastSquaresFit& of_all, const SandwichEstimator& sandwich,
                                Stages& stages) {
  // A robust variance so far under the classical one is only rounding error.
  constexpr double kMaxOverClassicalF = 0x1p40;
  const WhitenedFit whitened(of_all, stages.regressor_terms);
  const Gram& gram = whitened.gram();
  const Index rank = std::ssize(whitened.kept());
  const Index df_residual = of_all.rows_used - rank;
  const Index df_tests = sandwich.get_test_df(df_residual);
  for (Index k = 0; k < std::ssize(stages.first_stages); ++k) {
    FirstStage& stage = stages.first_stages[k];
    if (!std::isfinite(stage.f_statistic)) continue;
    const ConditionalResidual& residual = stages.conditional_residuals[k];
    const int exponent = gram.coordinates().exponent(gram.coordinates().first_term + residual.term);
    std::vector<DoubleDouble> line =
        gram.coordinates().scaled_coefficients(residual.model, 0, exponent, 0);
    Meat meat = sandwich.compute_meat(whitened.make_score_map(line), df_residual);

    for (const Index column : whitened.kept()) line[column] = {};
    const double wald = MeatFactor(std::move(meat.products), rank)
                            .wald(whitened.compute_effects(line), rank - stages.instruments);
    const double f = wald / static_cast<double>(residual.df_instruments);
    const bool is_defined =
        sandwich.can_test(stages.instruments) && f <= kMaxOverClassicalF * stage.f_statistic;
    stage.f_statistic = is_defined ? f : kUndefined;
    stage.f_p_value = f_p_value(stage.f_statistic, residual.df_instruments, df_tests);
  }
}

}  // namespace warpfit
