#pragma once

#include "support/test_matrix.hpp"
#include "warpfit/linear_model.hpp"

namespace warpfit::testing {

inline LinearModel random_model(Index features, Index targets) {
  return {.features = features,
          .targets = targets,
          .intercepts = TestMatrix<double>::random(1, targets, {}, 3).values(),
          .coefficients = TestMatrix<double>::random(targets, features, {}, 4).values()};
}

}  // namespace warpfit::testing
