#include "inference/whitened_fit.hpp"

#include <algorithm>
#include <cmath>

#include "base/divide_up.hpp"
#include "least_squares/inverse_root.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// Float64 serves while the terms that cancel to form a coordinate, or a residual, are at most this
// many times its size.
constexpr double kMaxRootCancellation = 1e3;
constexpr double kMaxLineCancellation = 1e5;
// Float64 factors a matrix of up to this condition to about 12 digits.
constexpr double kMaxFastCondition = 100;

// The root times a vector over all the unknowns, for the root's first rows.
std::vector<DoubleDouble> times_root(std::span<const DoubleDouble> root,
                                     std::span<const Index> kept,
                                     std::span<const DoubleDouble> values, Index rows) {
  std::vector<DoubleDouble> product(rows);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      product[i] = product[i] + root[packed_index(i, j)] * values[kept[j]];
    }
  }
  return product;
}

double norm_of(const Gram& gram, Index column) {
  return std::sqrt(std::max(gram(column, column).high, 0.0));
}

}  // namespace

RowTransform make_row_transform(const Coordinates& coordinates, std::span<const Index> kept,
                                std::span<const DoubleDouble> root,
                                std::span<const DoubleDouble> line) {
  RowTransform map;
  const auto add = [&](Index column) {
    map.terms.push_back(coordinates.columns[column]);
    map.numbers.push_back(line[column]);
  };
  std::vector<bool> is_kept(line.size());
  for (const Index column : kept) {
    add(column);
    is_kept[column] = true;
  }
  // Aliased terms are read too, so that a NaN in one shows.
  for (Index column = 0; column < std::ssize(line); ++column) {
    const bool needed = column < coordinates.first_target || line[column].high != 0;
    if (needed && !is_kept[column]) add(column);
  }
  const Index terms = map.recipe.terms = std::ssize(map.terms);
  const Index rank = map.recipe.rank = root.empty() ? 0 : std::ssize(kept);
  map.numbers.resize(terms + divide_up(rank, kRootBand) * kRootBand * rank);
  for (Index i = 0; i < rank; ++i) {
    std::copy_n(&root[packed_index(i, 0)], i + 1, &map.numbers[terms + i * rank]);
  }
  return map;
}

WhitenedFit::WhitenedFit(const LeastSquaresFit& fit) : fit_(fit), gram_(*fit.moments) {
  for (Index j = 0; j < gram_.unknowns(); ++j) {
    const Index term = j - gram_.coordinates().first_term;
    if (!std::ranges::binary_search(fit.aliased, term)) kept_.push_back(j);
  }
  compute_root(fit.moments->error > 0 || fit.condition < kMaxFastCondition);
}

WhitenedFit::WhitenedFit(const LeastSquaresFit& fit, std::span<const Index> terms)
    : fit_(fit), gram_(*fit.moments), kept_(gram_.coordinates().first_term) {
  for (const Index term : terms) kept_.push_back(gram_.coordinates().first_term + term);
  compute_root(fit.aliased.empty() && fit.condition < kMaxFastCondition);
}

void WhitenedFit::compute_root(bool well_conditioned) {
  root_ = compute_inverse_cholesky(gram_, kept_, well_conditioned);
  std::vector<double> norms;
  norms.reserve(kept_.size());
  for (const Index column : kept_) norms.push_back(norm_of(gram_, column));
  for (Index i = 0; i < std::ssize(kept_); ++i) {
    double size = 0;
    for (Index j = 0; j <= i; ++j) size += std::abs(root_[packed_index(i, j)].high) * norms[j];
    careful_ |= size > kMaxRootCancellation;
  }
}

std::vector<double> WhitenedFit::effects(Index target) const {
  std::vector<DoubleDouble> products(gram_.unknowns());
  for (const Index j : kept_) products[j] = gram_(gram_.unknowns() + target, j);
  return whiten(products);
}

std::vector<double> WhitenedFit::compute_effects(std::span<const DoubleDouble> combination) const {
  std::vector<DoubleDouble> products(gram_.unknowns());
  for (Index k = 0; k < std::ssize(combination); ++k) {
    if (combination[k].high == 0) continue;
    for (const Index j : kept_) products[j] = products[j] + gram_(k, j) * combination[k];
  }
  return whiten(products);
}

std::vector<double> WhitenedFit::whiten(std::span<const DoubleDouble> products) const {
  std::vector<double> whitened;
  for (const DoubleDouble value : times_root(root_, kept_, products, std::ssize(kept_))) {
    whitened.push_back(value.high);
  }
  return whitened;
}

RowTransform WhitenedFit::make_score_map(std::span<const DoubleDouble> line, bool with_root) const {
  RowTransform map = make_row_transform(gram_.coordinates(), kept_,
                                        root().first(with_root ? root_.size() : 0), line);
  map.recipe.careful = with_root && careful_;
  map.recipe.weight_scale = std::ldexp(1.0, -gram_.weight_exponent());
  return map;
}

RowTransform WhitenedFit::residual_map(Index target, bool with_root) const {
  // The model's coefficients are rounded, which shows wherever its terms cancel. Double-double
  // moments can take back all of that rounding; float64 moments, only the intercept's.
  std::vector<DoubleDouble> line = gram_.scaled_coefficients(fit_.model, target);
  const Index corrected =
      fit_.moments->error == 0 ? std::ssize(kept_) : gram_.coordinates().first_term;
  const std::vector<DoubleDouble> steps =
      times_root(root_, kept_, gram_.residual_products(line, target), corrected);
  for (Index i = 0; i < corrected; ++i) {
    for (Index j = 0; j <= i; ++j) {
      line[kept_[j]] = line[kept_[j]] + root_[packed_index(i, j)] * steps[i];
    }
  }
  return residual_map(target, with_root, std::move(line), fit_.rmse[target]);
}

RowTransform WhitenedFit::residual_map(Index target, bool with_root, std::vector<DoubleDouble> line,
                                       double rmse) const {
  const Index column = gram_.unknowns() + target;
  double size = norm_of(gram_, column);
  for (Index j = 0; j < gram_.unknowns(); ++j) {
    size += std::abs(line[j].high) * norm_of(gram_, j);
    line[j] = -line[j];
  }
  line.resize(column + 1);
  line[column].high = 1;

  RowTransform map = make_score_map(line, with_root);
  const int exponent = gram_.coordinates().exponent(column);
  const double residual = std::ldexp(rmse, -exponent) * std::sqrt(gram_.weight());
  map.recipe.careful |= size > kMaxLineCancellation * residual;
  map.recipe.line_scale = std::ldexp(1.0, exponent);
  return map;
}

void check_fit(const LeastSquaresFit& fit) {
  const LinearModel& model = fit.model;
  const Moments* moments = fit.moments.get();
  if (moments == nullptr) {
    throw InvalidArgument(
        "fit has no moments: inference needs a fit from fit_least_squares without "
        "coefficients_only, or from an Accumulator");
  }
  if (moments->features != model.features || moments->targets != model.targets ||
      moments->degrees != model.degrees || moments->intercept != model.has_intercept ||
      std::ssize(model.coefficients) != model.terms() * model.targets ||
      std::ssize(model.intercepts) != model.targets || std::ssize(fit.rmse) != model.targets ||
      std::ssize(fit.r_squared) != model.targets) {
    throw InvalidArgument("fit is not as fit_least_squares or an Accumulator returned it");
  }
}

}  // namespace warpfit
