#include "least_squares/residual_products.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit {

std::vector<DoubleDouble> residual_sums(const ReplayableData& source, const TermScaling& scaling,
                                        std::span<const DoubleDouble> combinations,
                                        ResidualSums wanted) {
  const auto most = static_cast<std::size_t>(kMaxCombinations * count_columns(source.data));
  std::vector<DoubleDouble> sums;
  while (!combinations.empty()) {
    const std::span batch = combinations.first(std::min(most, combinations.size()));
    const std::vector<DoubleDouble> found =
        source.backend.residual_sums(source.data, scaling, batch, wanted);
    sums.insert(sums.end(), found.begin(), found.end());
    combinations = combinations.subspan(batch.size());
  }
  return sums;
}

std::vector<ResidualProducts> residual_products(const ReplayableData& source,
                                                const Moments& moments,
                                                std::span<const DoubleDouble> combinations,
                                                ResidualSums wanted) {
  // Scaling the data takes time. Squares alone are wanted only in the fast form's range, where the
  // combinations can be scaled instead.
  const bool scales_data = wanted == ResidualSums::all;
  TermScaling scaling{.weight_scale = std::ldexp(1.0, -moments.weight_exponent)};
  std::vector<DoubleDouble> factors(moments.order(), {1});
  const std::vector<Term> terms = list_terms(source.data.columns(), source.data.degrees);
  for (Index j = 0; j < moments.ones(); ++j) {
    const double scale = std::ldexp(1.0, std::min(-moments.exponents[j], -kMinExponent));
    if (!scales_data) factors[j] = {scale};
    if (scales_data && terms[j].power == 1) scaling.scale.push_back(scale);
  }
  std::vector<DoubleDouble> scaled(combinations.size());
  for (std::size_t i = 0; i < scaled.size(); ++i) {
    scaled[i] = combinations[i] * factors[i % factors.size()];
  }
  const std::vector<DoubleDouble> sums = residual_sums(source, scaling, scaled, wanted);

  std::vector<ResidualProducts> results;
  for (auto first = sums.begin(); first != sums.end(); first += moments.order() + 1) {
    std::vector<DoubleDouble> products(first, first + moments.order());
    for (Index j = 0; j < moments.ones(); ++j) {
      products[j] = products[j] - DoubleDouble{moments.shifts[j]} * products.back();
    }
    results.push_back({std::move(products), first[moments.order()]});
  }
  return results;
}

}  // namespace warpfit
