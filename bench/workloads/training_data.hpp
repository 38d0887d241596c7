#pragma once

#include <vector>

#include "selection.hpp"

namespace warpfit::bench {

/// Rows of [x y] on the host: an input's, and after them some to test on.
struct TrainingData {
  Input input;
  Index test_rows = 0;
  std::vector<double> values;

  MatrixView<const double> test_x() const { return test_columns(0, input.features); }
  MatrixView<const double> test_y() const { return test_columns(input.features, input.targets); }

 private:
  MatrixView<const double> test_columns(Index first, Index count) const {
    return MatrixView<const double>::row_major(&values[input.rows * input.columns() + first],
                                               test_rows, count, input.columns());
  }
};

/// Synthetic's features and targets.
TrainingData linear_data(const Input& input);

/// Synthetic's features, and targets that depend on their products, with a quarter of its noise.
TrainingData curved_data(const Input& input);

inline constexpr Shape kAutoMpg{314, 6};

/// Auto MPG's six numeric features, with every fifth car held out.
TrainingData auto_mpg(const Input& input);

}  // namespace warpfit::bench
