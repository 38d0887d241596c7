// Whether a result is right. Each check throws WrongResult, and a NaN fails it.
#pragma once

#include <span>
#include <stdexcept>
#include <string_view>

#include "problem.hpp"
#include "synthetic.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit::bench {

/// A right estimate strays this many standard errors about once in 10^9 times.
inline constexpr double kStandardErrors = 6.5;
/// How closely two float64 fits agree, relative to the noise.
inline constexpr double kTight = 1e-9;
/// The absolute difference allowed from PyTorch's uncentred normal equations, on the same rows.
inline constexpr double kTorchTolerance = 1e-7;

class WrongResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void expect_all_near(std::string_view what, std::span<const double> got,
                     std::span<const double> want, double tolerance);

/// Of a slope: the features are independent, and the noise has `noise` times their deviation.
double standard_error(const Synthetic& data);

/// The model that made the data.
LinearModel true_model(const Synthetic& data);

/// The coefficients, target by target, are the true ones within their statistical error plus
/// `slack`.
void check_coefficients(const Synthetic& data, std::span<const double> coefficients,
                        double slack = 0);

/// The fit has the true coefficients, the error that a second pass over all the rows finds, and
/// on the last rows alone `context` agrees closely with `reference`, a CPU context.
void check_fit(const Synthetic& data, const Problem& problem, const LeastSquaresFit& fit,
               Context& context, Context& reference);

/// y holds the true model's predictions, in slices from the first row to the last.
void check_predictions(const Synthetic& data, const Problem& problem, Context& context);

}  // namespace warpfit::bench
