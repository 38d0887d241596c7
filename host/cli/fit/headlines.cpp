#include "fit/headlines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "warpfit/robust.hpp"

namespace warpfit::table {
namespace {

constexpr std::size_t kMaxHeadlineQuantiles = 3;
constexpr std::array<const char*, 3> kPartLabels{"train", "validation", "test"};

}  // namespace

Headlines::Headlines(const Results& results, const FitArguments& arguments, Index column_count)
    : results_(results),
      has_intercept_(arguments.intercept),
      column_count_(column_count),
      quantiles_(arguments.quantiles) {
  if (arguments.model == ModelKind::quantile && quantiles_.empty()) {
    quantiles_ = {QuantileOptions().quantile};
  }
  quantiles_.resize(std::min(quantiles_.size(), kMaxHeadlineQuantiles));
  for (Scores& scores : scores_) {
    scores.pinball_losses = scores.coverages = std::vector<double>(quantiles_.size());
  }
}

void Headlines::add(Part part, const RowViews& rows, const InputView& predictions) {
  Scores& scores = scores_[static_cast<std::size_t>(part)];
  for (Index row = 0; row < rows.count(); ++row) {
    const double weight = rows.weights ? value_at(*rows.weights, row, 0) : 1;
    if (weight == 0) continue;
    scores.weight += weight;
    const double fraction = weight / scores.weight;
    const double observed = value_at(rows.y, row, 0);
    const long double deviation = observed - scores.mean;
    scores.mean += fraction * (observed - scores.mean);
    scores.variance = (1 - fraction) * (scores.variance + fraction * deviation * deviation);
    for (Index q = 0; q < std::ssize(quantiles_); ++q) {
      const double residual = observed - value_at(predictions, row, q * column_count_);
      const double is_below = residual < 0 ? 1 : 0;
      const double loss = residual * (quantiles_[q] - is_below);
      scores.pinball_losses[q] += fraction * (loss - scores.pinball_losses[q]);
      scores.coverages[q] += fraction * (is_below - scores.coverages[q]);
    }
  }
}

void Headlines::add_least_squares_facts(std::vector<Summary::Fact>& facts) const {
  const Fitted& fitted = results_.fitted;
  const std::string suffix = fitted.target_names.size() > 1 ? " of " + fitted.target_names[0] : "";
  const std::array rmse_by_part{&fitted.rmse, &results_.validation.rmse, &results_.test.rmse};
  for (std::size_t part = 0; part < kPartLabels.size(); ++part) {
    if (rmse_by_part[part]->empty()) continue;
    // Without an intercept, R² is uncentred in every part.
    const Scores& scores = scores_[part];
    const long double centre = has_intercept_ ? 0 : scores.mean;
    const long double rmse = rmse_by_part[part]->front();
    const double r_squared =
        part == 0 ? fitted.r_squared[0]
                  : static_cast<double>(1 - rmse * rmse / (scores.variance + centre * centre));
    if (!std::isfinite(r_squared)) continue;
    facts.push_back(
        {fmt::format("R²{}, {}", suffix, kPartLabels[part]),
         r_squared > -100 ? fmt::format("{:.4f}", r_squared) : format_number(r_squared)});
  }
  for (std::size_t part = 0; part < kPartLabels.size(); ++part) {
    if (rmse_by_part[part]->empty()) continue;
    facts.push_back({fmt::format("RMSE{}, {}", suffix, kPartLabels[part]),
                     format_number(rmse_by_part[part]->front())});
  }
}

// Of the part that the plots show: test, or else validation, or else training rows.
void Headlines::add_quantile_facts(std::vector<Summary::Fact>& facts) const {
  std::size_t part = scores_.size() - 1;
  while (part > 0 && scores_[part].weight == 0) --part;
  for (Index q = 0; q < std::ssize(quantiles_); ++q) {
    const std::string label = column_count_ > 1 ? results_.fitted.target_names[q * column_count_]
                                                : fmt::format("q{}", quantiles_[q]);
    facts.push_back({fmt::format("Pinball loss of {}, {}", label, kPartLabels[part]),
                     format_number(scores_[part].pinball_losses[q])});
    facts.push_back({fmt::format("Below {}, {}", label, kPartLabels[part]),
                     fmt::format("{:.1f}%", 100 * scores_[part].coverages[q])});
  }
}

std::vector<Summary::Fact> Headlines::list_facts() const {
  std::vector<Summary::Fact> facts;
  if (quantiles_.empty()) {
    add_least_squares_facts(facts);
  } else {
    add_quantile_facts(facts);
  }
  facts.push_back({"Rows used", std::to_string(results_.fitted.rows_used)});
  return facts;
}

}  // namespace warpfit::table
