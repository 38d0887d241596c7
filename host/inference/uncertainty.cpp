#include "inference/uncertainty.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {

void check_uncertainty(const Uncertainty& uncertainty, const LinearModel& model) {
  const auto& [freedom, kept, exponents, centres, roots, tails, scales, residual_sd, mean_weight,
               constraints, floors, weight_name] = uncertainty;
  const auto require = [](bool holds, const char* member) {
    if (!holds) {
      throw InvalidArgument(std::string("the uncertainty does not fit the model: see its ") +
                            member);
    }
  };
  const auto holds_numbers = [](const std::vector<double>& values, Index count) {
    return std::ssize(values) == count && all_finite(values);
  };
  const Index triangle = packed_index(std::ssize(kept) + (model.has_intercept ? 1 : 0), 0);
  require(freedom > 0, "degrees_of_freedom");
  require(std::ranges::adjacent_find(kept, std::greater_equal()) == kept.end() &&
              (kept.empty() || (kept.front() >= 0 && kept.back() < model.terms())),
          "kept");
  require(std::ssize(exponents) == model.features &&
              std::ranges::all_of(exponents, [](Index e) { return e >= -1022 && e <= 1022; }),
          "exponents");
  require(holds_numbers(centres, model.terms()), "centres");
  require(holds_numbers(roots, triangle) || holds_numbers(roots, triangle * model.targets),
          "roots");
  require(tails.empty() || holds_numbers(tails, std::ssize(roots)), "root_tails");
  require(holds_numbers(scales, model.targets), "scales");
  require(holds_numbers(residual_sd, model.targets), "residual_sd");
  require(std::isfinite(mean_weight) && mean_weight > 0, "mean_weight");
  const Index aliased_count = model.terms() - std::ssize(kept);
  const Index constraint_size = std::ssize(kept) + (model.has_intercept ? 2 : 1);
  require(constraints.empty() || holds_numbers(constraints, aliased_count * constraint_size),
          "constraints");
  require(floors.empty() || holds_numbers(floors, model.targets), "rounding_floors");
}

CovarianceRoot::CovarianceRoot(const Uncertainty& uncertainty, const LinearModel& model,
                               Index target)
    : coordinates(model.has_intercept, model.degrees, model.features, uncertainty.exponents,
                  uncertainty.centres),
      kept(coordinates.first_term) {
  for (const Index term : uncertainty.kept) kept.push_back(coordinates.first_term + term);
  root.resize(packed_index(std::ssize(kept), 0));
  const std::size_t first = uncertainty.roots.size() == root.size() ? 0 : target * root.size();
  for (std::size_t i = 0; i < root.size(); ++i) {
    root[i] = {uncertainty.roots[first + i],
               uncertainty.root_tails.empty() ? 0 : uncertainty.root_tails[first + i]};
  }
}

std::vector<double> coefficient_loadings(const Coordinates& coordinates,
                                         std::span<const Index> kept,
                                         std::span<const DoubleDouble> root) {
  const Index rank = std::ssize(kept);
  std::vector<double> loadings(rank * rank);
  for (Index i = 0; i < rank; ++i) {
    const DoubleDouble* row = &root[packed_index(i, 0)];
    // The intercept is the prediction at zero, where u is a one and the centres' negatives.
    DoubleDouble intercept = row[0];
    for (Index j = 0; j <= i; ++j) {
      loadings[j * rank + i] = row[j].high;
      intercept = intercept - row[j] * DoubleDouble{coordinates.columns[kept[j]].centre};
    }
    if (coordinates.first_term > 0) loadings[i] = intercept.high;
  }
  return loadings;
}

}  // namespace warpfit
