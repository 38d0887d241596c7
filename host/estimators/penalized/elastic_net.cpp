#include "warpfit/elastic_net.hpp"

#include <fmt/core.h>

#include <limits>

#include "estimators/penalized/coordinate_descent.hpp"
#include "estimators/penalized/regularization_path.hpp"
#include "estimators/penalized/ridge_solver.hpp"
#include "estimators/summaries.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// No correlation is above one, so any l1 from there on gives zero.
constexpr double kMaxStandardL1 = 2;
constexpr double kMaxStandardL2 = 1e300;
constexpr Index kMirroredRows = 16;
// The default grid's last alpha over its first.
constexpr double kAlphaGridRatio = 1e-3;

// Fits from moments, each starting where the last ended.
class ElasticNetSolver {
 public:
  ElasticNetSolver(Backend& backend, std::shared_ptr<const Moments> moments,
                   const ElasticNetOptions& options)
      : workers_(backend.workers()),
        options_(options),
        ridge_(backend, std::move(moments)),
        first_(gram().coordinates().first_term),
        terms_(gram().unknowns() - first_),
        targets_(ridge_.moments().targets),
        standard_(targets_ * terms_) {
    for (Index j = 0; j < terms_ + targets_; ++j) {
      spreads_.push_back(std::sqrt(std::max(gram().mean_square(first_ + j), 0.0)));
    }
    correlate();
  }

  // scikit-learn's grid. As in glmnet, one for ridge starts as if the l1 ratio were 0.001.
  std::vector<double> default_alphas() const {
    constexpr int kAlphas = 100;
    double most = 0;
    bool correlated = false;
    for (Index i = terms_; i < terms_ + targets_; ++i) {
      for (Index j = 0; j < terms_; ++j) {
        const double covariance = correlations_[i * terms_ + j] * spreads_[i] * spreads_[j];
        correlated |= covariance != 0;
        most = std::max(most, std::ldexp(std::abs(covariance), exponent(i) + exponent(j)));
      }
    }
    if (correlated && most * kAlphaGridRatio < std::numeric_limits<double>::min()) {
      throw InvalidArgument(
          "the default alphas underflow float64, as every covariance of x with y is under 1e-304: "
          "multiply x or y by a constant");
    }
    most = most > 0 ? most / (options_.l1_ratio > 0 ? options_.l1_ratio : kAlphaGridRatio) : 1;
    // So that no rounding lets a term in at the first.
    most = std::min(most * (1 + 0x1p-48), std::numeric_limits<double>::max());
    std::vector<double> alphas(kAlphas);
    for (int i = 0; i < kAlphas; ++i)
      alphas[i] = most * std::pow(kAlphaGridRatio, i / (kAlphas - 1.0));
    return alphas;
  }

  // Below this alpha, every term's standardized penalties are small. Above it, a term in small
  // units may be held at zero, so a flat validation error says nothing about smaller alphas.
  double compute_weak_penalty_alpha() const {
    constexpr double kWeakPenalty = 0.03;
    const auto get_spread = [&](Index j) { return std::ldexp(spreads_[j], exponent(j)); };
    double alpha = std::numeric_limits<double>::infinity();
    for (Index y = terms_; y < terms_ + targets_; ++y) {
      for (Index j = 0; j < terms_; ++j) {
        if (spreads_[j] == 0 || spreads_[y] == 0) continue;
        const double relative_penalty =
            options_.l1_ratio / get_spread(y) + (1 - options_.l1_ratio) / get_spread(j);
        alpha = std::min(alpha, kWeakPenalty * get_spread(j) / relative_penalty);
      }
    }
    return alpha;
  }

  ElasticNetFit solve(double alpha) {
    const bool smooth = alpha * options_.l1_ratio == 0;
    const double ridge_alpha =
        std::min(std::ldexp(alpha * gram().weight(), gram().weight_exponent()),
                 std::numeric_limits<double>::max());
    ElasticNetFit fit{smooth ? ridge_.solve(ridge_alpha) : ridge_.blank(), options_.l1_ratio,
                      std::vector<double>(targets_), std::vector<Index>(targets_, 1)};
    fit.alphas.assign(targets_, alpha);
    for (Index target = 0; target < targets_ && !smooth; ++target) solve_target(alpha, target, fit);
    invalidate_if_inaccurate(ridge_.moments(), fit.model, fit.status);
    return fit;
  }

  void add_measures(ElasticNetFit& fit) const { ridge_.add_measures(fit); }

 private:
  const Gram& gram() const { return ridge_.gram(); }

  // These count the terms, and then the targets.
  int exponent(Index j) const { return gram().coordinates().exponent(first_ + j); }
  double mean(Index j) const {
    return first_ > 0 ? gram()(first_ + j, 0).high / gram().weight() : 0;
  }

  // A column that does not vary has none with any other.
  void correlate() {
    std::vector<double> means;
    std::vector<double> scales;
    correlations_.resize((terms_ + targets_) * terms_);
    for (Index i = 0; i < terms_ + targets_; ++i) {
      means.push_back(mean(i));
      scales.push_back(spreads_[i] > 0 ? 1 / spreads_[i] : 0);
      double* row = &correlations_[i * terms_];
      for (Index j = 0; j < std::min(i, terms_); ++j) {
        const double product = gram()(first_ + i, first_ + j).high / gram().weight();
        row[j] = (product - means[i] * means[j]) * scales[i] * scales[j];
      }
      if (i < terms_) row[i] = 1;
    }
    // In bands, whose lines stay in cache.
    for (Index first = 0; first < terms_; first += kMirroredRows) {
      const Index end = std::min(first + kMirroredRows, terms_);
      for (Index j = 0; j < end; ++j) {
        for (Index i = std::max(first, j + 1); i < end; ++i)
          correlations_[j * terms_ + i] = correlations_[i * terms_ + j];
      }
    }
  }

  DoubleDouble compute_correlation(Index i, Index j) const {
    if (spreads_[i] == 0 || spreads_[j] == 0) return {i == j ? 1.0 : 0.0};
    DoubleDouble product = gram()(first_ + i, first_ + j);
    if (first_ > 0)
      product = product - gram()(first_ + i, 0) * gram()(first_ + j, 0) / gram()(0, 0);
    return product / (two_product(spreads_[i], spreads_[j]) * DoubleDouble{gram().weight()});
  }

  StandardizedProblem standardise(double alpha, Index y) const {
    const std::span<const double> all = correlations_;
    StandardizedProblem net{all.first(terms_ * terms_), all.subspan(y * terms_, terms_)};
    for (Index j = 0; j < terms_; ++j) {
      const auto over_spreads = [&](double penalty, Index i) {
        if (penalty == 0) return 0.0;
        return std::ldexp(penalty, -exponent(i) - exponent(j)) / (spreads_[i] * spreads_[j]);
      };
      // fmin also stands in for the NaN of a column that does not vary.
      net.l1.push_back(std::fmin(over_spreads(alpha * options_.l1_ratio, y), kMaxStandardL1));
      net.l2.push_back(std::fmin(over_spreads(alpha * (1 - options_.l1_ratio), j), kMaxStandardL2));
    }
    net.exact_rest = [this, y](std::span<const double> standard) {
      const std::vector<DoubleDouble> products =
          gram().residual_products(coefficients(standard, y), y - terms_);
      std::vector<double> rest(terms_);
      for (Index j = 0; j < terms_; ++j) {
        if (spreads_[j] == 0) continue;
        rest[j] = (products[first_ + j].high - mean(j) * products[0].high) /
                  (gram().weight() * spreads_[j] * spreads_[y]);
      }
      return rest;
    };
    net.exact_correlation = [this, y](Index i, Index j) {
      return compute_correlation(i < terms_ ? i : y, j < terms_ ? j : y);
    };
    return net;
  }

  // On the Gram's coordinates.
  std::vector<DoubleDouble> coefficients(std::span<const double> standard, Index y) const {
    std::vector<DoubleDouble> b(first_ + terms_);
    double constant = mean(y);
    for (Index j = 0; j < terms_; ++j) {
      if (standard[j] != 0) b[first_ + j].high = standard[j] * spreads_[y] / spreads_[j];
      constant -= b[first_ + j].high * mean(j);
    }
    if (first_ > 0) b[0].high = constant;
    return b;
  }

  void solve_target(double alpha, Index target, ElasticNetFit& fit) {
    const Index y = terms_ + target;
    const std::span<double> standard = std::span(standard_).subspan(target * terms_, terms_);
    const Descent descent =
        descend_coordinates(workers_, standardise(alpha, y), factor_, options_.tolerance,
                            options_.max_iterations, standard);
    if (!descent.converged) fit.status = FitStatus::not_converged;
    fit.iterations[target] = descent.iterations;
    fit.duality_gaps[target] = std::ldexp(descent.gap * spreads_[y] * spreads_[y], 2 * exponent(y));
    gram().store_coefficients(coefficients(standard, y), gram().target_centre(target), target,
                              fit.model);
  }

  Workers& workers_;
  const ElasticNetOptions& options_;
  RidgeSolver ridge_;
  Index first_;
  Index terms_;
  Index targets_;
  std::vector<double> standard_;  // The last coefficients, target by target, at unit spreads.
  ActiveFactor factor_;
  std::vector<double> spreads_;
  std::vector<double> correlations_;  // Of each term, and then each target, with the terms.
};

// Checks the options, and makes solvers that use them.
auto net_solvers(const ElasticNetOptions& options) {
  check_alphas({&options.alpha, 1});
  check_alphas(options.alphas);
  if (!(options.l1_ratio >= 0 && options.l1_ratio <= 1)) {
    throw InvalidArgument(fmt::format("l1_ratio is {}; it must be from 0 to 1", options.l1_ratio));
  }
  if (!(options.tolerance >= 0)) {
    throw InvalidArgument(fmt::format("tolerance is {}; it must be 0 or more", options.tolerance));
  }
  check_iterations(options.max_iterations);
  return [&options](Backend& backend, std::shared_ptr<const Moments> moments) {
    return ElasticNetSolver(backend, std::move(moments), options);
  };
}

ElasticNetOptions at_one_alpha(ElasticNetOptions options) {
  options.alphas = {options.alpha};
  return options;
}

}  // namespace

ElasticNetFit fit_elastic_net(Context& context, const InputView& x, const InputView& y,
                              const ElasticNetOptions& options) {
  return elastic_net_path(context, x, y, at_one_alpha(options)).front();
}

ElasticNetFit fit_elastic_net(Context& context, const Accumulator& rows,
                              const ElasticNetOptions& options) {
  return elastic_net_path(context, rows, at_one_alpha(options)).front();
}

std::vector<ElasticNetFit> elastic_net_path(Context& context, const InputView& x,
                                            const InputView& y, const ElasticNetOptions& options) {
  return fit_path(solver_of_views(context, x, y, options.data, net_solvers(options)),
                  options.alphas);
}

std::vector<ElasticNetFit> elastic_net_path(Context& context, const Accumulator& rows,
                                            const ElasticNetOptions& options) {
  return fit_path(net_solvers(options)(Backends::of(context).home(), rows.moments()),
                  options.alphas, rows.options());
}

ElasticNetValidation cross_validate_elastic_net(Context& context, const InputView& x,
                                                const InputView& y,
                                                const ElasticNetOptions& options) {
  return validate_views(context, x, y, options.data, options.folds, options.alphas,
                        net_solvers(options), options.extend_alphas);
}

ElasticNetValidation cross_validate_elastic_net(Context& context,
                                                std::span<const Accumulator> folds,
                                                const ElasticNetOptions& options) {
  return validate_accumulators(context, folds, options.alphas, net_solvers(options),
                               options.extend_alphas);
}

}  // namespace warpfit
