#include "estimators/iv/two_stage_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/distributions.hpp"
#include "least_squares/coordinates.hpp"
#include "least_squares/kept_terms.hpp"
#include "least_squares/solve.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

using Columns = std::vector<Index>;

bool lists(const Columns& list, Index value) { return std::ranges::count(list, value) > 0; }

Columns joined(Columns first, const Columns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void set_product(Moments& moments, Index a, Index b, DoubleDouble value) {
  const Index at = packed_index(std::max(a, b), std::min(a, b));
  moments.high[at] = value.high;
  moments.low[at] = value.low;
}

// The moments of some columns of others, with each term as a feature.
Moments select_columns(const Moments& from, const Columns& terms, const Columns& targets) {
  const Columns columns = joined(joined(terms, targets), {from.ones()});
  const Index order = std::ssize(columns);
  Moments to = from;
  to.features = std::ssize(terms);
  to.targets = std::ssize(targets);
  to.degrees.clear();
  to.lowest.clear();
  const std::vector<Term> all_terms = list_terms(from.features, from.degrees);
  to.formats.resize(from.formats.empty() ? 0 : terms.size());
  for (std::size_t j = 0; j < to.formats.size(); ++j) {
    const Term term = all_terms[terms[j]];
    to.formats[j] =
        term.power == 1 ? from.formats[term.column] : ColumnFormat{.fits_float32 = false};
  }
  to.ordinary_sizes.resize(targets.size());
  to.exponents.resize(order);
  to.shifts.resize(order);
  to.high.resize(packed_index(order, 0));
  to.low.resize(to.high.size());
  for (Index i = 0; i < order; ++i) {
    to.exponents[i] = from.exponents[columns[i]];
    to.shifts[i] = from.shifts[columns[i]];
    for (Index j = 0; j <= i; ++j) set_product(to, i, j, from.product(columns[i], columns[j]));
  }
  return to;
}

// Columns of the moments, by their part in the model.
struct TermRoles {
  TermRoles(const Moments& moments, const TwoStageOptions& options) : targets(moments.targets) {
    const std::vector<Term> all = list_terms(moments.features, moments.degrees);
    for (Index j = 0; j < std::ssize(all); ++j) {
      const bool instrument = lists(options.instruments, all[j].column);
      (instrument                                 ? instruments
       : lists(options.endogenous, all[j].column) ? endogenous
                                                  : exogenous)
          .push_back(j);
      if (!instrument) terms.push_back(j);
    }
    std::iota(targets.begin(), targets.end(), moments.terms());
  }

  // Among the model's terms.
  Index position(Index column) const { return std::ranges::find(terms, column) - terms.begin(); }

  Columns terms;
  Columns exogenous;
  Columns endogenous;
  Columns instruments;
  Columns targets;
};

// The endogenous terms regressed on some others.
class FirstRegressions {
 public:
  FirstRegressions(const Moments& all, Columns regressors, const Columns& endogenous,
                   Workers& workers)
      : all_(all),
        regressors_(std::move(regressors)),
        moments_(select_columns(all, regressors_, endogenous)),
        kept_(moments_, workers, false) {
    for (Index k = 0; k < moments_.targets; ++k)
      fits_.push_back(kept_.regress(moments_.terms() + k));
  }

  Index rank() const { return std::ssize(kept_.columns()); }
  double residual(Index k) const { return std::max(fits_[k].residual.high, 0.0); }

  Columns list_kept_regressors() const {
    Columns kept;
    for (Index i = all_.intercept ? 1 : 0; i < rank(); ++i)
      kept.push_back(regressors_[kept_.columns()[i]]);
    return kept;
  }

  // Of the prediction of endogenous term k, which is this column, with any other.
  DoubleDouble product(Index k, Index column, Index other) const {
    DoubleDouble sum = all_.product(column, other) - centred(column, other);
    for (Index i = all_.intercept ? 1 : 0; i < rank(); ++i) {
      sum = sum + fits_[k].coefficients[i] * centred(regressors_[kept_.columns()[i]], other);
    }
    return sum;
  }

  // Adds that prediction, in the moments' units and times factor * 2^exponent, to a target of a
  // model of all the terms.
  void add_prediction(Index k, double factor, int exponent, Index target,
                      LinearModel& model) const {
    for (Index i = 0; i < rank(); ++i) {
      const Index kept = kept_.columns()[i];
      (kept == moments_.ones() ? model.intercepts[target]
                               : model.coefficients[target * all_.terms() + regressors_[kept]]) +=
          std::ldexp(factor * fits_[k].coefficients[i].high, exponent - moments_.exponents[kept]);
    }
  }

 private:
  DoubleDouble centred(Index a, Index b) const {
    if (!all_.intercept) return all_.product(a, b);
    return all_.product(a, b) -
           all_.product(all_.ones(), a) * (all_.product(all_.ones(), b) / all_.weight());
  }

  const Moments& all_;
  Columns regressors_;
  Moments moments_;
  RankRevealingLdlt kept_;
  std::vector<RankRevealingLdlt::Regression> fits_;
};

// The model's terms as they are, with the features' degrees.
Moments model_moments(const Moments& all, const TermRoles& roles, const Columns& features) {
  Moments moments = select_columns(all, roles.terms, roles.targets);
  moments.features = std::ssize(features);
  if (moments.features == moments.terms()) return moments;
  moments.formats.clear();
  for (const Index feature : features) {
    moments.degrees.push_back(all.degrees[feature]);
    if (!all.formats.empty()) moments.formats.push_back(all.formats[feature]);
  }
  return moments;
}

// A prediction has its term's products with the ones and the exogenous terms, so only those with
// the endogenous terms and the targets change.
Moments with_predictions(Moments moments, const TermRoles& roles, const FirstRegressions& first) {
  const Columns columns = joined(roles.terms, roles.targets);
  const std::vector<Term> terms = list_terms(moments.features, moments.degrees);
  for (Index k = 0; k < std::ssize(roles.endogenous); ++k) {
    const Index column = roles.endogenous[k];
    // The sampled values are not the prediction's.
    if (!moments.formats.empty()) moments.formats[terms[roles.position(column)].column] = {};
    for (Index j = 0; j < std::ssize(columns); ++j) {
      if (lists(roles.exogenous, columns[j])) continue;
      set_product(moments, roles.position(column), j, first.product(k, column, columns[j]));
    }
  }
  return moments;
}

LinearModel zero_model(const Moments& all, Index targets) {
  LinearModel model = make_empty_fit(all).model;
  model.targets = targets;
  model.intercepts.resize(targets);
  model.coefficients.resize(targets * all.terms());
  return model;
}

LinearModel predicted_terms(const Moments& all, const TermRoles& roles,
                            const FirstRegressions& first) {
  const Index constants = all.intercept ? 1 : 0;
  LinearModel model = zero_model(all, constants + std::ssize(roles.terms));
  if (all.intercept) model.intercepts[0] = 1;
  for (const Index column : roles.exogenous) {
    model.coefficients[(constants + roles.position(column)) * all.terms() + column] = 1;
  }
  for (Index k = 0; k < std::ssize(roles.endogenous); ++k) {
    first.add_prediction(k, 1, all.exponents[roles.endogenous[k]],
                         constants + roles.position(roles.endogenous[k]), model);
  }
  return model;
}

// The residuals that matter are those of the terms themselves, not of their predictions.
void measure_structure(const Moments& all, const TermRoles& roles, Stages& stages) {
  LeastSquaresFit& fit = stages.second;
  LinearModel& model = stages.structural = zero_model(all, all.targets);
  model.intercepts = fit.model.intercepts;
  const Gram gram(all);
  for (Index target = 0; target < all.targets; ++target) {
    for (Index j = 0; j < std::ssize(roles.terms); ++j) {
      model.coefficients[target * all.terms() + roles.terms[j]] = fit.model.coefficient(target, j);
    }
    const Gram::Measures measures = gram.measure(model, target);
    fit.rmse[target] = measures.rmse;
    fit.r_squared[target] = measures.r_squared;
  }
}

// Sanderson and Windmeijer's conditional F. The instruments must explain the part of an endogenous
// term that a two-stage fit on the other endogenous terms leaves. With one term it is the usual F.
class FirstStageTests {
 public:
  FirstStageTests(const Moments& all, const TermRoles& roles, const FirstRegressions& without,
                  const FirstRegressions& with)
      : all_(all), roles_(roles), without_(without), with_(with) {
    const Columns& columns = roles.endogenous;
    for (Index k = 0; k < std::ssize(columns); ++k) {
      for (Index l = 0; l <= k; ++l) {
        const DoubleDouble predicted = with.product(k, columns[k], columns[l]);
        explained_.push_back(predicted - without.product(k, columns[k], columns[l]));
        unexplained_.push_back(all.product(columns[k], columns[l]) - predicted);
      }
    }
  }

  // Adds the test of endogenous term k to `stages`.
  void add_test(Index k, Stages& stages) const {
    const Combination combination = remove_other_terms(k, stages.second.aliased);
    const Index df_instruments = stages.instruments + 1 - std::ssize(combination.indices);
    const Index df_residual = all_.rows - with_.rank();
    const double variance = compute_unexplained(combination) / static_cast<double>(df_residual);
    const double f = df_residual > 0 && df_instruments > 0
                         ? combination.explained / static_cast<double>(df_instruments) / variance
                         : kUndefined;
    const double partial_r_squared =
        std::max(without_.residual(k) - with_.residual(k), 0.0) / without_.residual(k);
    stages.first_stages.push_back({roles_.position(roles_.endogenous[k]), f,
                                   std::isinf(f) ? 0 : f_p_value(f, df_instruments, df_residual),
                                   partial_r_squared});
    stages.conditional_residuals.push_back(
        {roles_.endogenous[k], df_instruments, make_residual_model(combination)});
  }

 private:
  // Of endogenous terms, in the moments' units. The last is the tested one, with a factor of one.
  struct Combination {
    Columns indices;
    std::vector<DoubleDouble> factors;
    double explained = 0;  // The sum of squares that the instruments add to the exogenous terms'.
  };

  static DoubleDouble get_entry(const std::vector<DoubleDouble>& matrix, Index k, Index l) {
    return matrix[packed_index(std::max(k, l), std::min(k, l))];
  }

  Combination remove_other_terms(Index k, const Columns& aliased) const {
    constexpr double kMinRelativePivot = 0x1p-90;
    Combination combination;
    IncrementalLdlt factor;
    const auto project = [&](Index l) {
      std::vector<DoubleDouble> products;
      for (const Index other : combination.indices)
        products.push_back(get_entry(explained_, l, other));
      return factor.project(products, get_entry(explained_, l, l));
    };
    for (Index l = 0; l < std::ssize(roles_.endogenous); ++l) {
      const Index column = roles_.endogenous[l];
      if (l == k || lists(aliased, roles_.position(column))) continue;
      const IncrementalLdlt::Projection projection = project(l);
      if (projection.residual.high <= kMinRelativePivot * all_.product(column, column).high)
        continue;
      factor.keep(projection);
      combination.indices.push_back(l);
    }
    const IncrementalLdlt::Projection projection = project(k);
    for (const DoubleDouble b : factor.coefficients(projection)) combination.factors.push_back(-b);
    combination.indices.push_back(k);
    combination.factors.push_back({1});
    combination.explained = std::max(projection.residual.high, 0.0);
    return combination;
  }

  double compute_unexplained(const Combination& combination) const {
    const auto& [indices, factors, explained] = combination;
    DoubleDouble sum;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      for (std::size_t j = 0; j < indices.size(); ++j) {
        sum = sum + factors[i] * factors[j] * get_entry(unexplained_, indices[i], indices[j]);
      }
    }
    return sum.high > 0 ? sum.high : 0;
  }

  LinearModel make_residual_model(const Combination& combination) const {
    LinearModel model = zero_model(all_, 1);
    const int exponent = all_.exponents[roles_.endogenous[combination.indices.back()]];
    for (std::size_t i = 0; i < combination.indices.size(); ++i) {
      const Index column = roles_.endogenous[combination.indices[i]];
      const double factor = combination.factors[i].high;
      model.coefficients[column] = std::ldexp(factor, exponent - all_.exponents[column]);
      with_.add_prediction(combination.indices[i], -factor, exponent, 0, model);
    }
    return model;
  }

  const Moments& all_;
  const TermRoles& roles_;
  const FirstRegressions& without_;
  const FirstRegressions& with_;
  // Packed cross-products of the endogenous terms: of the parts that the instruments explain beyond
  // the exogenous terms, and of the first-stage residuals.
  std::vector<DoubleDouble> explained_;
  std::vector<DoubleDouble> unexplained_;
};

}  // namespace

void check_roles(const TwoStageOptions& options, Index columns) {
  if (options.endogenous.empty()) throw InvalidArgument("endogenous is empty; name a column of x");
  const Columns listed = joined(options.endogenous, options.instruments);
  for (const Index column : listed) {
    if (column < 0 || column >= columns) {
      throw InvalidArgument(fmt::format(
          "endogenous or instruments holds {}, but x has columns 0 to {}", column, columns - 1));
    }
    if (std::ranges::count(listed, column) > 1) {
      throw InvalidArgument(
          fmt::format("endogenous and instruments hold column {} more than once", column));
    }
  }
}

Stages solve_stages(const std::shared_ptr<const Moments>& moments, const TwoStageOptions& options,
                    Workers& workers) {
  const Moments all = moments->intercept ? *moments : unshifted(*moments);
  const TermRoles roles(all, options);
  Stages stages;
  for (Index column = 0; column < all.features; ++column) {
    if (!lists(options.instruments, column)) stages.features.push_back(column);
  }
  const auto plain = std::make_shared<const Moments>(model_moments(all, roles, stages.features));
  stages.second = solve_moments(plain, false, workers);
  if (all.error >= 1) return stages;
  const Index rank = stages.second.rank;

  const FirstRegressions without(all, roles.exogenous, roles.endogenous, workers);
  const FirstRegressions with(all, joined(roles.exogenous, roles.instruments), roles.endogenous,
                              workers);
  stages.instruments = with.rank() - without.rank();
  if (with.rank() < rank) {
    throw InvalidArgument(fmt::format(
        "there are too few instruments: the endogenous terms need {}, and there are {}, not "
        "counting any that the exogenous terms or other instruments explain",
        rank - without.rank(), stages.instruments));
  }
  stages.second = solve_moments(
      std::make_shared<const Moments>(with_predictions(*plain, roles, with)), false, workers);
  if (stages.second.rank < rank) {
    throw InvalidArgument(
        "the instruments cannot identify the model: what they predict of an endogenous term is "
        "collinear with the other terms");
  }
  measure_structure(all, roles, stages);
  stages.predicted_terms = predicted_terms(all, roles, with);
  stages.regressor_terms = with.list_kept_regressors();
  const FirstStageTests tests(all, roles, without, with);
  for (Index k = 0; k < std::ssize(roles.endogenous); ++k) {
    if (!lists(stages.second.aliased, roles.position(roles.endogenous[k])))
      tests.add_test(k, stages);
  }
  return stages;
}

}  // namespace warpfit
