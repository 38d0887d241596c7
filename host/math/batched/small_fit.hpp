// A fit from the cross-products of [1 x y] - shift, in any kind of number. Nothing here allocates.
#pragma once

#include "math/batched/rows.hpp"
#include "math/small_solve.hpp"

namespace warpfit::many {

/// Sizes count the columns as they were summed, after their shifts.
template <class Number>
struct SmallFit {
  using Real = decltype(rough(Number{}));

  /// The numbers of scratch that it needs for each column.
  static constexpr int kScratchPerColumn = 5;

  /// A target's regression, whose coefficients are in `b`.
  struct Target {
    Number residual;  ///< The sum of squares, without any penalty.
    Number total;     ///< About the mean or, without an intercept, about zero.
    Real squares;
    Real length;  ///< `squares`, plus each term's times its coefficient squared.
  };

  WARPFIT_HOST_DEVICE SmallFit(const Job& fit_job, Number* sums, const Real* column_shifts,
                               Number* scratch)
      : job(fit_job),
        products(sums),
        shifts(column_shifts),
        b(scratch),
        squares(b + job.table.order()),
        inverse(reinterpret_cast<Real*>(squares + job.table.order())),
        kept(reinterpret_cast<Real*>(squares + 2 * job.table.order())),
        weight(sums[0]) {}

  /// Regresses each column on the kept ones before it. keep(j, residual) gives one or zero for each
  /// feature, and take(t, Target) gets each target.
  template <class Keep, class Take>
  WARPFIT_HOST_DEVICE void solve(Keep keep, Take take) {
    const int order = job.table.order();
    const int features = job.table.features;
    for (int j = 0; j < order; ++j) {
      Number& diagonal = products[packed_index(j, j)];
      if (j > 0 && j <= features) diagonal = diagonal + Number{job.alpha};
      squares[j] = diagonal;
    }
    factor_in_order(products, order, b + 4 * order, [&](Index column, Number& residual) {
      const auto j = static_cast<int>(column);
      const int count = j <= features ? j : features + 1;
      for (int k = 0; k < count; ++k) b[k] = products[packed_index(j, k)];
      back_substitute(b, count, [this](Index i) { return products + packed_index(i, 0); });
      Real length = rough(squares[j]);
      for (int k = 0; k < count; ++k) {
        length = length + rough(b[k]) * rough(b[k]) * rough(squares[k]);
      }
      if (j > 0 && job.intercept) unshift_intercept(j, count);
      if (j > features) {
        take(j - features - 1, target(j, residual, length));
        return false;
      }
      kept[j] = j > 0 ? keep(j, rough(residual)) : Real{job.intercept ? 1.0 : 0.0};
      rank = rank + kept[j];
      add_to_inverse(j, select_positive(kept[j], Real{1} / rough(residual), Real{}), length);
      if (any_zero(kept[j])) clear_unless_kept(j, residual);
      return true;
    });
  }

  /// Writes a target's results, for the first `count` lanes.
  WARPFIT_HOST_DEVICE void write(const Fit* fits, int count, int t, const Target& solved,
                                 const Real& rows) const {
    const Outputs& out = job.out;
    const auto put = [&](double* values, int each, int place, const Real& value) {
      // With a fixed length it is unrolled, and does not become a scatter, which is slower.
      for (int lane = 0; lane < kLanes<Real>; ++lane) {
        if (lane == count) break;
        values[(fits[lane].slot * job.table.targets + t) * each + place] = lane_of(value, lane);
      }
    };
    const Real nan{undefined()};
    const Real found = rough(solved.residual);
    const Real residual = select_positive(found, found, Real{});
    const Real variance = select_positive(rows - rank, residual / (rows - rank), nan);
    for (int k = job.first_term(); k <= job.table.features; ++k) {
      const int place = k - job.first_term();
      const Real blank = select_positive(kept[k], Real{}, nan);
      if (out.coefficients != nullptr)
        put(out.coefficients, job.terms(), place, rough(b[k]) + blank);
      if (out.std_errors == nullptr) continue;
      put(out.std_errors, job.terms(), place, root_of(variance * inverse[k]) + blank);
    }
    if (out.residual_sd != nullptr) put(out.residual_sd, 1, 0, root_of(variance));
    if (out.rmse != nullptr) put(out.rmse, 1, 0, root_of(residual / rough(weight)));
    if (out.r_squared != nullptr) {
      const Real total = rough(solved.total);
      const Real share = rough(solved.total - solved.residual) / total;
      put(out.r_squared, 1, 0, select_positive(total, select_positive(found, share, Real{1}), nan));
    }
  }

  WARPFIT_HOST_DEVICE ManyStatus status(int lane) const {
    return lane_of(rank, lane) < job.terms() ? ManyStatus::rank_deficient : ManyStatus::ok;
  }

  const Job& job;
  Number* products;
  const Real* shifts;
  Number* b;        ///< The latest column's coefficients, with the intercept of unshifted columns.
  Number* squares;  ///< Of each column, with its penalty.
  Real* inverse;  ///< The diagonal of the unshifted terms' inverse. Zero for one that is not kept.
  Real* kept;     ///< One or zero.
  Number weight;
  Real rank{};
  Real trace{};  ///< Of the inverse at a unit diagonal: what rounding is multiplied by.

 private:
  WARPFIT_HOST_DEVICE void unshift_intercept(int j, int count) {
    Number moved{shifts[j]};
    for (int k = 1; k < count; ++k) moved = moved - b[k] * Number{shifts[k]};
    b[0] = b[0] + moved;
  }

  // Later columns then get no coefficient on it.
  WARPFIT_HOST_DEVICE void clear_unless_kept(int j, Number& pivot) {
    const Number factor{kept[j]};
    for (int i = j + 1; i < job.table.order(); ++i) {
      products[packed_index(i, j)] = products[packed_index(i, j)] * factor;
    }
    pivot = pivot * factor + Number{Real{1} - kept[j]};
  }

  // The inverse is the sum of c c' / pivot, where c = (-b, 1) forms a kept column's residual.
  WARPFIT_HOST_DEVICE void add_to_inverse(int j, const Real& inverse_pivot, const Real& length) {
    for (int k = 0; k < j; ++k) inverse[k] = inverse[k] + rough(b[k]) * rough(b[k]) * inverse_pivot;
    inverse[j] = inverse_pivot;
    trace = trace + length * inverse_pivot;
  }

  WARPFIT_HOST_DEVICE Target target(int j, Number residual, const Real& length) const {
    for (int k = 1; job.alpha > 0 && k <= job.table.features; ++k) {
      residual = residual - Number{job.alpha} * b[k] * b[k];
    }
    const Number mean = products[packed_index(j, 0)];
    return {residual, squares[j] - mean * mean * weight, rough(squares[j]), length};
  }
};

/// Ends a fit, unless it is left in doubt. One with no numbers gets NaN for each.
WARPFIT_HOST_DEVICE inline void conclude(const Job& job, const Fit& fit, ManyStatus status,
                                         Index rows, bool stands) {
  const Outputs& out = job.out;
  const Index slot = fit.slot;
  const bool fitted = fit.status == ManyStatus::ok && rows >= job.min_rows;
  if (!fitted) status = fit.status == ManyStatus::ok ? ManyStatus::too_few_rows : fit.status;
  job.left[fit.item] = fitted && !stands ? 1 : 0;
  out.status[slot] = status;
  out.rows_used[slot] = rows;
  if (status == ManyStatus::ok || status == ManyStatus::rank_deficient) return;
  const auto blank = [slot](double* values, Index each) {
    for (Index i = 0; values != nullptr && i < each; ++i) values[slot * each + i] = undefined();
  };
  const Index targets = job.table.targets;
  blank(out.coefficients, targets * job.terms());
  blank(out.std_errors, targets * job.terms());
  blank(out.residual_sd, targets);
  blank(out.r_squared, targets);
  blank(out.rmse, targets);
}

template <class T>
WARPFIT_HOST_DEVICE inline void apply_fit_to(const Job& job, Index position, Index group) {
  const Table& table = job.table;
  const Outputs& out = job.out;
  const Index row = job.row_at(position);
  const bool placed = position >= job.offsets[0];
  const Index slot = job.window > 0 ? row : group;
  const bool aliases =
      placed && out.status != nullptr && out.status[slot] == ManyStatus::rank_deficient;
  for (int t = 0; t < table.targets; ++t) {
    double value = undefined();
    if (placed) {
      const double* b = out.coefficients + (slot * table.targets + t) * job.terms();
      value = job.intercept ? *b++ : 0;
      for (int k = 0; k < table.features; ++k) {
        value +=
            (aliases && std::isnan(b[k]) ? 0 : b[k]) * table.column<T>(1 + k)[row * table.x_step];
      }
    }
    const Index at = row * table.targets + t;
    if (out.fitted != nullptr) out.fitted[at] = value;
    if (out.residuals != nullptr) {
      out.residuals[at] = table.column<T>(1 + table.features + t)[row * table.y_step] - value;
    }
  }
}

/// The fitted values and residuals of the row at a position, which is in this group or is dropped.
WARPFIT_HOST_DEVICE inline void apply_fit(const Job& job, Index position, Index group) {
  job.table.type == ScalarType::float32 ? apply_fit_to<float>(job, position, group)
                                        : apply_fit_to<double>(job, position, group);
}

}  // namespace warpfit::many
