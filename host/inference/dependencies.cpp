#include "inference/dependencies.hpp"

#include <algorithm>
#include <cmath>

#include "inference/uncertainty.hpp"

namespace warpfit {
namespace {

// A smaller part of an aliased term is the rounding error of its regression.
constexpr double kMinRelativePart = 0x1p-40;
// A new row may be written with seven significant digits.
constexpr double kNewRowRounding = 5e-7;
// A term that was all zeros still needs a tolerance with a finite inverse.
constexpr double kMinConstraintTolerance = 0x1p-500;
constexpr double kResidualMargin = 4;

// root' root g, on the first g.size() kept columns, in float64 unless `whitened` needs more.
std::vector<DoubleDouble> solve_leading_block(const WhitenedFit& whitened,
                                              std::span<const DoubleDouble> g) {
  std::vector<DoubleDouble> b(g.size());
  for (Index i = 0; i < std::ssize(g); ++i) {
    const DoubleDouble* row = &whitened.root()[packed_index(i, 0)];
    DoubleDouble effect;
    if (whitened.careful()) {
      for (Index j = 0; j <= i; ++j) effect = effect + row[j] * g[j];
      for (Index j = 0; j <= i; ++j) b[j] = b[j] + row[j] * effect;
    } else {
      for (Index j = 0; j <= i; ++j) effect.high += row[j].high * g[j].high;
      for (Index j = 0; j <= i; ++j) b[j].high += row[j].high * effect.high;
    }
  }
  return b;
}

// An aliased column's regression on the kept columns before it.
class AliasedRegression {
 public:
  AliasedRegression(const WhitenedFit& whitened, Index column, Index kept_count)
      : gram_(whitened.gram()), kept_(whitened.kept().first(kept_count)), column_(column) {
    std::vector<DoubleDouble> products;
    for (const Index k : kept_) products.push_back(gram_(column, k));
    coefficients_ = solve_leading_block(whitened, products);
    // The root's rows have unit length only to float64's precision, so one step corrects for that.
    if (whitened.careful()) refine(whitened, std::move(products));
    min_part_ = compute_norm(column);
    for (Index k = 0; k < kept_count; ++k) min_part_ += compute_part(k);
    min_part_ *= kMinRelativePart;
    for (Index k = 0; k < kept_count; ++k) {
      if (compute_part(k) > 0x1p-12 * min_part_ || is_intercept(k)) {
        support_.push_back(k);
      } else {
        coefficients_[k] = {};
      }
    }
    residual_norm_ = compute_residual_norm();
  }

  /// In the data's origin: the intercept takes up the centres.
  double get_coefficient(Index k) const {
    if (!is_intercept(k)) return coefficients_[k].high;
    DoubleDouble intercept = coefficients_[k] + DoubleDouble{get_centre(column_)};
    for (const Index j : support_)
      intercept = intercept - coefficients_[j] * DoubleDouble{get_centre(kept_[j])};
    return intercept.high;
  }

  /// The norm of the most that rounding errors could give to a column that is not involved.
  double compute_noise_norm(Index row_count) const {
    const Index spare_rows = std::max<Index>(row_count - std::ssize(kept_), 1);
    const double inflation =
        std::max(static_cast<double>(row_count) / static_cast<double>(spare_rows), 1.0);
    return std::max(kResidualMargin * inflation * residual_norm_, min_part_);
  }

  /// The tolerance covers every training row of the mean weight or more.
  void write_constraint(Index row_count, std::span<double> constraint) const {
    double magnitude = compute_uncentred_rms(column_);
    for (const Index k : support_) {
      constraint[k] = coefficients_[k].high;
      if (!is_intercept(k)) magnitude += std::abs(constraint[k]) * compute_uncentred_rms(kept_[k]);
    }
    const double mean_weight = gram_.weight() / static_cast<double>(row_count);
    constraint.back() = std::max(
        kResidualMargin * residual_norm_ / std::sqrt(mean_weight) + kNewRowRounding * magnitude,
        kMinConstraintTolerance);
  }

 private:
  bool is_intercept(Index k) const { return kept_[k] < gram_.coordinates().first_term; }
  double get_centre(Index column) const { return gram_.coordinates().columns[column].centre; }
  double compute_norm(Index column) const {
    return std::sqrt(std::max(gram_(column, column).high, 0.0));
  }
  double compute_part(Index k) const {
    return std::abs(coefficients_[k].high) * compute_norm(kept_[k]);
  }
  double compute_uncentred_rms(Index column) const {
    return std::hypot(get_centre(column), compute_norm(column) / std::sqrt(gram_.weight()));
  }

  void refine(const WhitenedFit& whitened, std::vector<DoubleDouble> products) {
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      for (std::size_t j = 0; j < kept_.size(); ++j)
        products[i] = products[i] - gram_(kept_[i], kept_[j]) * coefficients_[j];
    }
    const std::vector<DoubleDouble> step = solve_leading_block(whitened, products);
    for (std::size_t k = 0; k < kept_.size(); ++k) coefficients_[k] = coefficients_[k] + step[k];
  }

  // Of these coefficients, so it includes their own rounding error.
  double compute_residual_norm() const {
    DoubleDouble squares = gram_(column_, column_);
    for (std::size_t i = 0; i < support_.size(); ++i) {
      const Index column = kept_[support_[i]];
      const DoubleDouble coefficient = coefficients_[support_[i]];
      DoubleDouble half = -gram_(column_, column);
      for (const Index k : std::span(support_).first(i))
        half = half + coefficients_[k] * gram_(column, kept_[k]);
      squares = squares + coefficient * (half + half + coefficient * gram_(column, column));
    }
    return std::sqrt(std::abs(squares.high));
  }

  const Gram& gram_;
  std::span<const Index> kept_;
  Index column_;
  std::vector<DoubleDouble> coefficients_;
  std::vector<Index> support_;  // Indices of the non-zero coefficients.
  double min_part_ = 0;
  double residual_norm_ = 0;
};

}  // namespace

// Column k is involved if dropping it from the regression would leave more than rounding error:
// that residual is |b_k| / sqrt(the k-th diagonal entry of the inverse Gram matrix).
Dependencies find_dependencies(const LeastSquaresFit& fit, const WhitenedFit& whitened) {
  const std::span kept = whitened.kept();
  const Index rank = std::ssize(kept);
  Dependencies dependencies{.constraints = std::vector<double>(fit.aliased.size() * (rank + 1)),
                            .is_estimable = std::vector<bool>(rank, true)};
  if (fit.aliased.empty()) return dependencies;
  const Coordinates& coordinates = whitened.gram().coordinates();
  const std::vector<double> loadings = coefficient_loadings(coordinates, kept, whitened.root());
  std::vector<double> inverse_diagonal(rank);
  Index kept_count = 0;
  for (Index a = 0; a < std::ssize(fit.aliased); ++a) {
    const Index column = coordinates.first_term + fit.aliased[a];
    for (; kept_count < rank && kept[kept_count] < column; ++kept_count) {
      for (Index k = 0; k <= kept_count; ++k)
        inverse_diagonal[k] += std::pow(loadings[k * rank + kept_count], 2);
    }
    const AliasedRegression regression(whitened, column, kept_count);
    regression.write_constraint(
        fit.rows_used, std::span(dependencies.constraints).subspan(a * (rank + 1), rank + 1));
    const double noise_norm = regression.compute_noise_norm(fit.rows_used);
    LinearDependency relation{.term = fit.aliased[a]};
    for (Index k = 0; k < kept_count; ++k) {
      if (std::abs(regression.get_coefficient(k)) <= noise_norm * std::sqrt(inverse_diagonal[k]))
        continue;
      dependencies.is_estimable[k] = false;
      if (k < coordinates.first_term) {
        relation.involves_intercept = true;
      } else {
        relation.explaining_terms.push_back(kept[k] - coordinates.first_term);
      }
    }
    dependencies.relations.push_back(std::move(relation));
  }
  return dependencies;
}

}  // namespace warpfit
