// The figures at the top of a report.
#pragma once

#include <array>
#include <vector>

#include "fit/results.hpp"

namespace warpfit::table {

/// Scores the first target column on each part of the rows.
class Headlines {
 public:
  /// The arguments must outlive it. `column_count` is the number of target columns.
  Headlines(const Results& results, const FitArguments& arguments, Index column_count);

  /// `predictions` has a row of targets for each of `rows`.
  void add(Part part, const RowViews& rows, const InputView& predictions);

  /// R² and RMSE; or for a quantile fit, each quantile's pinball loss and coverage.
  std::vector<Summary::Fact> list_facts() const;

 private:
  // Weighted means, which are updated row by row so that no sum overflows.
  struct Scores {
    double weight = 0;
    double mean = 0;
    long double variance = 0;
    std::vector<double> pinball_losses;  // For each quantile.
    std::vector<double> coverages;       // The fraction of rows that are below each quantile.
  };

  void add_least_squares_facts(std::vector<Summary::Fact>& facts) const;
  void add_quantile_facts(std::vector<Summary::Fact>& facts) const;

  const Results& results_;
  bool has_intercept_;
  Index column_count_;
  std::vector<double> quantiles_;  // The first few; empty for other models.
  std::array<Scores, 3> scores_;   // Indexed by Part.
};

}  // namespace warpfit::table
