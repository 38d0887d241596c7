#include "least_squares/normal_equations.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "base/target_clones.hpp"
#include "math/small_solve.hpp"

namespace warpfit {
namespace {

// Rounding in the moments reaches the coefficients multiplied by |inverse(A)|. Up to this factor,
// nine or more digits are left.
constexpr double kMaxAmplification = 1e5;
// For random v of unit variance, |inverse(A) v|^2 has the mean |inverse(A)|^2 (Frobenius norm).
constexpr Index kProbes = 4;
// A term is a suspect if earlier ones leave less than this share of its sum of squares.
constexpr double kMinUnexplained = 0x1p-10;

WARPFIT_TARGET_CLONES void factor_without_suspects(double* products, Index order, double* scratch) {
  factor_in_order(products, order, scratch,
                  [](Index, double unexplained) { return unexplained >= kMinUnexplained; });
}

// The identity stands in for the terms that are left out.
void fill_matrix(const NormalEquations& equations, std::span<const Index> left_out,
                 const LowerTriangle& a) {
  for (Index i = 0; i < a.order; ++i) equations.products(i, 0, i + 1, &a(i, 0));
  for (const Index j : left_out) {
    std::fill_n(&a(j, 0), j, 0.0);
    for (Index i = j; i < a.order; ++i) a(i, j) = i == j ? 1 : 0;
  }
}

// The responses' products with the terms, the scaled means, and the probes.
std::vector<double> right_sides(const NormalEquations& equations, std::span<const Index> responses,
                                std::span<const Index> left_out, Index terms) {
  const Index count = std::ssize(responses);
  std::vector<double> sides((count + 1 + kProbes) * terms);
  for (Index r = 0; r < count; ++r) {
    const Index column = responses[r];
    double* side = &sides[r * terms];
    equations.products(column, 0, std::min(column, terms), side);
    for (Index j = column + 1; j < terms; ++j) equations.products(j, column, column + 1, side + j);
  }
  for (Index j = 0; j < terms; ++j) {
    sides[count * terms + j] = equations.mean(j) * equations.inverse_norm(j);
  }
  fill_probes(std::span(sides).last(kProbes * terms));
  for (const Index j : left_out) {
    for (Index at = j; at < std::ssize(sides); at += terms) sides[at] = 0;
  }
  return sides;
}

}  // namespace

void fill_probes(std::span<double> probes) {
  std::uint64_t state = 0;
  for (double& value : probes) {
    state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator.
    value = (static_cast<double>(state >> 11) * 0x1p-52 - 1) * std::sqrt(3.0);
  }
}

NormalEquations::NormalEquations(const Moments& moments)
    : moments_(&moments),
      weight_(moments.weight().high),
      sums_(moments.high.end() - moments.order(), moments.high.end() - 1),
      means_(sums_.size()),
      norms_(sums_.size()),
      inverse_norms_(sums_.size()),
      uncentred_norms_(sums_.size()),
      cancellations_(sums_.size(), 1.0) {}

std::optional<NormalEquations> NormalEquations::of(const Moments& moments) {
  NormalEquations equations(moments);
  for (Index j = 0; j < moments.ones(); ++j) {
    const double shifted = moments.product(j, j).high;
    const double mean = equations.means_[j] = moments.shifts[j] + equations.shifted_mean(j);
    const double centred = shifted - equations.shifted_mean(j) * equations.sums_[j];
    const double uncentred = centred + equations.weight_ * mean * mean;
    const double squares = moments.intercept ? centred : uncentred;
    if (!(shifted <= kMaxAmplification * squares)) return std::nullopt;
    equations.uncentred_norms_[j] = std::sqrt(uncentred);
    if (squares == 0) continue;
    equations.norms_[j] = std::sqrt(squares);
    equations.inverse_norms_[j] = 1 / equations.norms_[j];
    equations.cancellations_[j] = std::max(shifted / squares, 1.0);
  }
  return equations;
}

// (S_ij - s_i s_j / weight) / (norm_i norm_j), with s the shifted sums. Without an intercept,
// weight * mean_i * mean_j is added back first.
void NormalEquations::products(Index i, Index first, Index end, double* out) const {
  const double* row = &moments_->high[packed_index(i, 0)];
  const double row_mean = shifted_mean(i);
  const double total = moments_->intercept ? 0 : weight_ * means_[i];
  const double row_scale = inverse_norms_[i];
  for (Index j = first; j < end; ++j) {
    out[j - first] =
        (row[j] - row_mean * sums_[j] + total * means_[j]) * row_scale * inverse_norms_[j];
  }
}

Index NormalEquations::varying_terms() const {
  return moments_->terms() - std::count(norms_.begin(), norms_.begin() + moments_->terms(), 0.0);
}

std::vector<Index> NormalEquations::find_near_collinear_columns() const {
  const Index terms = moments_->terms();
  std::vector<double> factor(packed_index(terms, 0));
  for (Index i = 0; i < terms; ++i) products(i, 0, i + 1, &factor[packed_index(i, 0)]);
  std::vector<double> scratch(terms);
  factor_without_suspects(factor.data(), terms, scratch.data());
  std::vector<Index> suspects;
  for (Index j = 0; j < terms; ++j) {
    if (norms_[j] > 0 && factor[packed_index(j, j)] < kMinUnexplained) suspects.push_back(j);
  }
  return suspects;
}

std::optional<Regressions> regress(Backend& backend, const NormalEquations& equations,
                                   std::span<const Index> suspects, const LowerTriangle& scratch) {
  const Moments& moments = equations.moments();
  const Index terms = moments.terms();
  Regressions solved{.terms = terms, .responses = {suspects.begin(), suspects.end()}};
  std::vector<Index>& left_out = solved.left_out = solved.responses;
  for (Index j = 0; j < moments.ones(); ++j) {
    if (j >= terms) solved.responses.push_back(j);
    if (j < terms && equations.norm(j) == 0) left_out.push_back(j);
  }
  std::ranges::sort(left_out);
  const LowerTriangle a{scratch.values, terms, scratch.stride};
  fill_matrix(equations, left_out, a);
  const double largest_eigenvalue = estimate_largest_eigenvalue(terms, a);
  const std::vector<double> sides = right_sides(equations, solved.responses, left_out, terms);
  solved.solutions = sides;
  if (!backend.solve_cholesky(a, solved.solutions)) return std::nullopt;

  // Over `count` solutions, the sum of their products with their own part of `other`.
  const auto dot = [&](Index first, Index count, const std::vector<double>& other) {
    const double* from = &solved.solutions[first * terms];
    return std::inner_product(from, from + count * terms, &other[first * terms], 0.0);
  };
  const Index means = std::ssize(solved.responses);
  solved.explained.resize(means);
  for (Index r = 0; r < means; ++r) solved.explained[r] = dot(r, 1, sides);
  solved.mean_response = std::sqrt(dot(means, 1, solved.solutions));
  solved.mean_leverage = dot(means, 1, sides);
  // A Rayleigh quotient of inverse(A), which leans to its largest eigenvalue.
  const double inverse_norm =
      dot(means + 1, kProbes, solved.solutions) / dot(means + 1, kProbes, sides);
  solved.condition = std::sqrt(std::max(1.0, largest_eigenvalue * inverse_norm));

  solved.sensitivity.resize(terms);
  for (Index j = 0; j < terms; ++j) {
    double squares = 0;
    for (Index probe = 1; probe <= kProbes; ++probe) {
      squares += solved.solution(means + probe)[j] * solved.solution(means + probe)[j];
    }
    solved.sensitivity[j] = std::sqrt(equations.cancellation(j) * std::max(squares / kProbes, 1.0));
    solved.amplification += solved.sensitivity[j] * solved.sensitivity[j];
  }
  solved.amplification = std::sqrt(solved.amplification);
  // Written so that a NaN fails.
  if (!(solved.amplification <= kMaxAmplification)) return std::nullopt;
  return solved;
}

}  // namespace warpfit
