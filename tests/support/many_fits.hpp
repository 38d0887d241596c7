// Random problems for grouped and rolling fits, and the property that they must have: each fit is
// what a separate one of its rows gives.
#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "support/compare.hpp"
#include "support/test_matrix.hpp"
#include "warpfit/grouped_model.hpp"
#include "warpfit/inference.hpp"
#include "warpfit/ridge.hpp"
#include "warpfit/rolling.hpp"

namespace warpfit::testing {

/// What may be hard about a problem's data.
enum class DataPathology {
  none,
  missing_values,
  offsets,
  dummy_column,
  near_collinear,
  exact_fit,
  outliers,
  constant_target,
  tiny_values,
  infinity,
  count
};

struct ManyShape {
  std::vector<Index> sizes;  ///< Of the groups.
  Index features = 2;
  Index targets = 1;
  DataPathology hardship = DataPathology::none;
  bool weighted = false;
  bool shuffled = false;  ///< Rows are in any order, some lack a label, and keys may be far apart.
  Arrangement arrangement;
  ManyOptions options;
  unsigned seed = 1;

  Index rows() const { return std::reduce(sizes.begin(), sizes.end()); }

  /// Hardships come in turn, and the rest is drawn.
  static ManyShape draw(unsigned seed, Index max_rows, Index max_features) {
    std::mt19937 engine(seed);
    const auto below = [&engine](Index end) { return static_cast<Index>(engine() % end); };
    ManyShape shape{
        .sizes = {1 + below(6), max_rows / 2 + below(max_rows / 2), 9 + below(20)},
        .features = 1 + below(max_features),
        .targets = below(4) == 0 ? 2 : 1,
        .hardship = static_cast<DataPathology>(seed % static_cast<int>(DataPathology::count)),
        .weighted = below(3) == 0,
        .shuffled = below(2) == 0,
        .arrangement = kArrangements[below(std::ssize(kArrangements))],
        .options = {.intercept = below(5) > 0, .alpha = below(5) == 0 ? 0.5 : 0},
        .seed = seed};
    if (below(3) == 0) shape.options.min_rows = 1;
    return shape;
  }
};

template <class T>
class ManyProblem {
 public:
  explicit ManyProblem(const ManyShape& many_shape)
      : shape(many_shape),
        x(TestMatrix<T>::random(shape.rows(), shape.features, shape.arrangement, shape.seed)),
        y(shape.rows(), shape.targets),
        weights(shape.rows(), 1),
        options(shape.options),
        engine_(shape.seed) {
    const bool errors = options.alpha == 0;
    options.outputs = {true, errors, errors, true, true, true, true};
    label_rows();
    harden_features();
    y = noisy_targets(x, shape.targets, shape.arrangement,
                      shape.hardship == DataPathology::exact_fit ? 0 : 1);
    harden_rows();
    if (shape.weighted) options.weights = weights.view();
  }

  void expect_separate_groups(Context& context, const Groups& groups, const ManyFits& fits) {
    const Results got(context, fits);
    ASSERT_EQ(groups.count(), std::ssize(members_));
    Index g = 0;
    for (const auto& [key, rows] : members_) {
      ASSERT_EQ(groups.keys()[g], key);
      expect_separate_fit(got, g, rows);
      for (const Index row : rows) expect_applied(got, g, row);
      ++g;
    }
  }

  /// Only every `step`-th window of each group is refitted.
  void expect_separate_windows(Context& context, const Windows& windows, const ManyFits& fits,
                               Index step = 1) {
    const Results got(context, fits);
    Index placed = 0;
    for (const auto& [key, rows] : members_) {
      placed += std::ssize(rows);
      for (Index end = std::ssize(rows); end > 0; end -= step) {
        const Index first = end - windows.length.value_or(end);
        const Index row = rows[end - 1];
        if (first < 0 && !windows.partial) {
          EXPECT_EQ(got.status[row], ManyStatus::incomplete_window);
        } else {
          expect_separate_fit(got, row,
                              std::span(rows).first(end).subspan(std::max<Index>(first, 0)));
        }
        expect_applied(got, row, row);
      }
    }
    EXPECT_EQ(std::ranges::count(got.status, ManyStatus::dropped), shape.rows() - placed);
  }

  ManyShape shape;
  TestMatrix<T> x;
  TestMatrix<T> y;
  TestMatrix<T> weights;
  std::vector<std::int64_t> keys;
  std::vector<std::int64_t> times;
  ManyOptions options;

 private:
  struct Results {
    Results(Context& context, const ManyFits& fits)
        : status(fits.status.to_host(context)), rows_used(fits.rows_used.to_host(context)) {
      coefficients = fits.coefficients.to_host(context);
      std_errors = fits.std_errors.to_host(context);
      residual_sd = fits.residual_sd.to_host(context);
      r_squared = fits.r_squared.to_host(context);
      rmse = fits.rmse.to_host(context);
      fitted = fits.fitted.to_host(context);
      residuals = fits.residuals.to_host(context);
    }

    std::vector<ManyStatus> status;
    std::vector<Index> rows_used;
    std::vector<double> coefficients, std_errors, residual_sd, r_squared, rmse, fitted, residuals;
  };

  Index first_term() const { return options.intercept ? 1 : 0; }
  Index terms() const { return first_term() + shape.features; }
  bool one_in(unsigned count) { return engine_() % count == 0; }

  void label_rows() {
    std::vector<Index> places(shape.rows());
    std::iota(places.begin(), places.end(), 0);
    if (shape.shuffled) std::shuffle(places.begin(), places.end(), engine_);
    keys.resize(places.size());
    times.resize(places.size());
    const std::int64_t spacing = one_in(2) ? 2 : std::int64_t{1} << 58;
    auto place = places.begin();
    for (Index g = 0; g < std::ssize(shape.sizes); ++g) {
      for (Index i = 0; i < shape.sizes[g]; ++i, ++place) {
        keys[*place] = (g - 1) * (g > 8 ? 2 : spacing);
        times[*place] = 10 * i - 30;
        if (shape.shuffled && one_in(30)) {
          (one_in(2) ? keys : times)[*place] = kMissingLabel;
        } else {
          members_[keys[*place]].push_back(*place);
        }
      }
    }
  }

  void harden_features() {
    using enum DataPathology;
    const Index last = shape.features - 1;
    for (Index row = 0; row < shape.rows(); ++row) {
      T& value = x(row, last);
      if (shape.hardship == offsets) value += sizeof(T) == 8 ? 1e9 : 100;
      if (shape.hardship == dummy_column) value = times[row] % 400 < 300 ? 1 : 0;
      if (shape.hardship == near_collinear) value = x(row, 0) + value * (sizeof(T) == 8 ? 1e-7 : 0);
    }
  }

  void harden_rows() {
    using enum DataPathology;
    for (Index row = 0; row < shape.rows(); ++row) {
      weights(row, 0) = one_in(10) ? 0 : static_cast<T>(1 + engine_() % 100) / 7;
      T& any = one_in(2) ? x(row, 0) : one_in(3) ? weights(row, 0) : y(row, shape.targets - 1);
      if (shape.hardship == missing_values && one_in(6)) any = static_cast<T>(kNaN);
      // The reference fits every target on the same rows.
      if (std::isnan(y(row, shape.targets - 1))) y(row, 0) = static_cast<T>(kNaN);
      if (shape.hardship == outliers && one_in(25)) x(row, 0) *= sizeof(T) == 8 ? 1e9 : 100;
      if (shape.hardship == constant_target && times[row] < 200) y(row, 0) = static_cast<T>(0.1);
      if (shape.hardship == tiny_values)
        y(row, 0) *= static_cast<T>(sizeof(T) == 8 ? 1e-200 : 1e-30);
      if (shape.hardship == infinity && times[row] == 70) y(row, 0) = static_cast<T>(kInfinity);
    }
  }

  bool counts(Index row) {
    bool complete = !shape.weighted || weights(row, 0) > 0;
    for (Index j = 0; j < shape.features; ++j) complete &= !std::isnan(x(row, j));
    for (Index t = 0; t < shape.targets; ++t) complete &= !std::isnan(y(row, t));
    return complete;
  }

  static TestMatrix<T> take(const TestMatrix<T>& from, const std::vector<Index>& rows) {
    TestMatrix<T> taken(std::ssize(rows), from.cols());
    for (Index i = 0; i < taken.rows(); ++i) {
      for (Index j = 0; j < taken.cols(); ++j) taken(i, j) = from(rows[i], j);
    }
    return taken;
  }

  static double largest(const TestMatrix<T>& values, Index column) {
    double size = 0;
    for (Index i = 0; i < values.rows(); ++i)
      size = std::max<double>(size, std::abs(values(i, column)));
    return size;
  }

  static void expect_near(const char* name, double got, double want, double share, double slack) {
    EXPECT_TRUE(std::isnan(want) ? std::isnan(got)
                                 : std::abs(got - want) <= share * std::abs(want) + slack)
        << name << " is " << got << ", not " << want << ": off by " << got - want;
  }

  void expect_separate_fit(const Results& got, Index slot, std::span<const Index> all_rows) {
    SCOPED_TRACE("seed " + std::to_string(shape.seed) + ", fit " + std::to_string(slot));
    std::vector<Index> rows;
    std::ranges::copy_if(all_rows, std::back_inserter(rows), [this](Index r) { return counts(r); });
    ASSERT_EQ(got.rows_used[slot], std::ssize(rows));
    TestMatrix<T> own_x = take(x, rows);
    TestMatrix<T> own_y = take(y, rows);
    TestMatrix<T> own_weights = take(weights, rows);
    const bool too_few = std::ssize(rows) < options.min_rows.value_or(terms());
    if (too_few || std::isinf(largest(own_y, 0))) {
      EXPECT_EQ(got.status[slot], too_few ? ManyStatus::too_few_rows : ManyStatus::infinite_value);
      EXPECT_TRUE(std::isnan(got.coefficients[slot * shape.targets * terms()]));
      return;
    }

    static Context cpu(Device::cpu(), {.threads = 1});
    LeastSquaresOptions single{.intercept = options.intercept, .form = Form::careful};
    if (shape.weighted) single.weights = own_weights.view();
    LeastSquaresFit fit = fit_least_squares(cpu, own_x.view(), own_y.view(), single);
    const Inference inference = infer(fit);
    if (options.alpha > 0) {
      const RidgeFit ridge =
          fit_ridge(cpu, own_x.view(), own_y.view(), {.alpha = options.alpha, .data = single});
      fit = {.model = ridge.model,
             .status = ridge.status,
             .r_squared = ridge.r_squared,
             .rmse = ridge.rmse};
    }
    ASSERT_EQ(got.status[slot],
              fit.status == FitStatus::ok ? ManyStatus::ok : ManyStatus::rank_deficient);

    for (Index t = 0; t < shape.targets; ++t) {
      const Index at = slot * shape.targets + t;
      const TargetInference& want = inference.targets[t];
      // Residuals are known only to the rounding of the values that form them.
      double rounding = largest(own_y, t);
      for (Index j = 0; j < shape.features; ++j) {
        rounding += std::abs(fit.model.coefficient(t, j)) * largest(own_x, j);
      }
      rounding *= 64 * kEpsilon;
      const bool noisy = fit.rmse[t] > 1e6 * rounding;
      for (Index k = 0; k < terms(); ++k) {
        const Index j = k - first_term();
        const double ridge = j < 0 ? fit.model.intercepts[t] : fit.model.coefficient(t, j);
        const double size = j < 0 ? 1 : largest(own_x, j);
        const double error = std::isnan(want.std_errors[k]) ? 0 : want.std_errors[k];
        expect_near("a coefficient", got.coefficients[at * terms() + k],
                    options.alpha > 0 ? ridge : want.coefficients[k], 2e-11,
                    2e-10 * error + (size > 0 ? rounding / size : 0));
        if (options.alpha > 0 || !noisy) continue;
        expect_near("an error", got.std_errors[at * terms() + k], want.std_errors[k], 1e-8, 0);
      }
      expect_near("R^2", got.r_squared[at], fit.r_squared[t], 0, 1e-11);
      expect_near("the RMSE", got.rmse[at], fit.rmse[t], 1e-8, rounding);
      if (options.alpha > 0) continue;
      expect_near("the residual sd", got.residual_sd[at], want.residual_sd, 1e-8, 16 * rounding);
    }
  }

  void expect_applied(const Results& got, Index slot, Index row) {
    for (Index t = 0; t < shape.targets; ++t) {
      double want = 0;
      double size = 0;
      for (Index k = 0; k < terms(); ++k) {
        double b = got.coefficients[(slot * shape.targets + t) * terms() + k];
        if (got.status[slot] == ManyStatus::rank_deficient && std::isnan(b)) b = 0;
        const double term = b * (k < first_term() ? 1 : x(row, k - first_term()));
        want += term;
        size += std::abs(term);
      }
      const Index at = row * shape.targets + t;
      expect_near("a fitted value", got.fitted[at], want, 0, 64 * kEpsilon * size);
      if (std::isinf(y(row, t))) continue;
      expect_near("a residual", got.residuals[at], y(row, t) - got.fitted[at], 0, 0);
    }
  }

  std::mt19937 engine_;
  std::map<std::int64_t, std::vector<Index>> members_;  // In order of time.
};

}  // namespace warpfit::testing
