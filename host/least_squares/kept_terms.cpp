#include "least_squares/kept_terms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/divide_up.hpp"
#include "least_squares/normal_equations.hpp"

namespace warpfit {
namespace {

// The threads eliminate a group of columns by those kept before it, a batch each at a time.
constexpr Index kGroupTerms = 64;
constexpr Index kBatchTerms = 8;

}  // namespace

RankRevealingLdlt::RankRevealingLdlt(const Moments& moments, Workers& workers,
                                     bool explains_aliased)
    : moments_(moments), tolerances_(moments) {
  const Index ones = moments.ones();
  for (Index j = 0; j <= ones; ++j) {
    norms_.push_back(std::sqrt(std::max(moments.product(j, j).high, 0.0)));
    total_norms_.push_back(std::sqrt(std::max(total_squares(j).high, 0.0)));
  }
  if (moments.intercept)
    keep(ones, factor_.project(IncrementalLdlt::Elimination{}, moments.weight()), {});
  for (Index first = 0; first < moments.terms(); first += kGroupTerms) {
    take(first, std::min(first + kGroupTerms, moments.terms()), workers, explains_aliased);
  }
}

void RankRevealingLdlt::take(Index first, Index end, Workers& workers, bool explains_aliased) {
  std::vector<IncrementalLdlt::Elimination> group(end - first);
  const auto add_new_products = [&](Index column) {
    DoubleDoubleVector& products = group[column - first].products;
    while (products.size() < std::ssize(columns_)) {
      products.push_back(moments_.product(column, columns_[products.size()]));
    }
  };
  if (first > 0) {
    workers.poll();
    workers.run(divide_up(end - first, kBatchTerms), [&](Index batch) {
      const Index from = batch * kBatchTerms;
      const Index count = std::min(kBatchTerms, end - first - from);
      for (Index i = 0; i < count; ++i) add_new_products(first + from + i);
      factor_.eliminate(std::span(group).subspan(from, count));
    });
  }
  for (Index column = first; column < end; ++column) {
    add_new_products(column);
    decide(column,
           factor_.project(std::move(group[column - first]), moments_.product(column, column)),
           explains_aliased);
  }
}

void RankRevealingLdlt::decide(Index column, const IncrementalLdlt::Projection& projection,
                               bool explains_aliased) {
  const std::vector<double> rough = factor_.rough_coefficients(projection);
  const AliasingBound bound = tolerances_.compute_bound(column, columns_, rough, inverse_diagonal_);
  const bool spans_the_rows = std::ssize(columns_) == moments_.rows;
  if (!spans_the_rows && !bound.is_aliased(projection.residual.high)) {
    return keep(column, projection, rough);
  }
  aliased_.push_back(column);
  if (!explains_aliased) return;
  std::vector<DoubleDouble> exact = factor_.coefficients(projection);
  for (std::size_t k = moments_.intercept ? 1 : 0; k < exact.size() && !spans_the_rows; ++k) {
    if (std::abs(exact[k].high) * total_norms_[columns_[k]] <= bound.get_norm()) exact[k] = {};
  }
  dependences_.push_back(before_shifts(std::move(exact), moments_.shifts[column]));
}

// The inverse of the products is the sum, over the kept columns, of c c' / pivot, where c is the
// combination (-b, 1) that forms the column's residual.
void RankRevealingLdlt::keep(Index column, const IncrementalLdlt::Projection& projection,
                             std::span<const double> rough) {
  const double inverse_pivot = 1 / projection.residual.high;
  const std::vector<double> unshifted_rough =
      before_shifts(std::vector(rough.begin(), rough.end()), moments_.shifts[column]);
  double shifted_length = norms_[column] * norms_[column];
  double centred_length = total_norms_[column] * total_norms_[column];
  for (std::size_t k = 0; k < rough.size(); ++k) {
    inverse_diagonal_[k] += unshifted_rough[k] * unshifted_rough[k] * inverse_pivot;
    shifted_length += std::pow(rough[k] * norms_[columns_[k]], 2);
    centred_length += std::pow(rough[k] * total_norms_[columns_[k]], 2);
  }
  inverse_diagonal_.push_back(inverse_pivot);
  inverse_trace_ += shifted_length * inverse_pivot;
  inverse_norm_ = std::max(inverse_norm_, centred_length * inverse_pivot);
  factor_.keep(projection);
  columns_.push_back(column);
}

DoubleDouble RankRevealingLdlt::total_squares(Index column) const {
  const DoubleDouble sum = moments_.product(moments_.ones(), column);
  const DoubleDouble squares = moments_.product(column, column);
  return moments_.intercept ? squares - sum * (sum / moments_.weight()) : squares;
}

RankRevealingLdlt::Regression RankRevealingLdlt::regress(Index column) const {
  std::vector<DoubleDouble> products(columns_.size());
  std::ranges::transform(columns_, products.begin(),
                         [&](Index kept) { return moments_.product(column, kept); });
  return finish(factor_.project(products, moments_.product(column, column)),
                moments_.shifts[column], norms_[column]);
}

RankRevealingLdlt::Regression RankRevealingLdlt::regress(std::span<const DoubleDouble> products,
                                                         DoubleDouble squares) const {
  std::vector<DoubleDouble> kept(columns_.size());
  std::ranges::transform(columns_, kept.begin(), [&](Index column) { return products[column]; });
  return finish(factor_.project(kept, squares), 0, std::sqrt(squares.high));
}

RankRevealingLdlt::Regression RankRevealingLdlt::finish(
    const IncrementalLdlt::Projection& projection, double shift, double norm) const {
  std::vector<DoubleDouble> coefficients = factor_.coefficients(projection);
  double magnitude = norm;
  for (std::size_t k = 0; k < coefficients.size(); ++k) {
    magnitude += std::abs(coefficients[k].high) * norms_[columns_[k]];
  }
  return {before_shifts(std::move(coefficients), shift),
          projection.residual.high < 0 ? DoubleDouble{} : projection.residual, magnitude};
}

template <class Number>
std::vector<Number> RankRevealingLdlt::before_shifts(std::vector<Number> coefficients,
                                                     double shift) const {
  if (!moments_.intercept || coefficients.empty()) return coefficients;
  Number moved{shift};
  for (std::size_t k = 1; k < coefficients.size(); ++k) {
    moved = moved - coefficients[k] * Number{moments_.shifts[columns_[k]]};
  }
  coefficients[0] = coefficients[0] + moved;
  return coefficients;
}

double RankRevealingLdlt::sensitivity(Index k) const {
  return std::sqrt(inverse_diagonal_[k]) * std::sqrt(inverse_trace_);
}

double RankRevealingLdlt::condition() const {
  const std::span terms = std::span(columns_).subspan(moments_.intercept ? 1 : 0);
  const auto sum = [&](Index column) {
    return moments_.intercept ? moments_.product(moments_.ones(), column).high : 0;
  };
  const double largest = estimate_largest_eigenvalue(std::ssize(terms), [&](Index i, Index j) {
    const double centred = moments_.product(terms[i], terms[j]).high -
                           sum(terms[i]) * sum(terms[j]) / moments_.weight().high;
    return centred / (total_norms_[terms[i]] * total_norms_[terms[j]]);
  });
  return std::sqrt(std::max(1.0, largest * inverse_norm_));
}

}  // namespace warpfit
