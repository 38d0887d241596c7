// The double-double pass, with the rank rule. Only the targets are shifted. It has the members of
// FastFits.
#pragma once

#include <bit>

#include "math/batched/small_fit.hpp"
#include "math/batched/strips.hpp"
#include "math/error_limits.hpp"
#include "math/rank_rule.hpp"
#include "math/scaled_terms.hpp"

namespace warpfit::many {

static_assert(kPanelRows == kDotBlockLength);

template <class Number>
class DoubleDoubleFits {
 public:
  using Real = typename SmallFit<Number>::Real;
  using Sum = TripleWordSum;
  static constexpr int kFits = kLanes<Real>;

  WARPFIT_HOST_DEVICE static int sum_count(const Table& table) {
    return table.triangle() + kTallies + 2 * table.targets;
  }
  WARPFIT_HOST_DEVICE static int state_size(const Table& table) {
    return kFits * (3 * sum_count(table) + table.order());
  }
  WARPFIT_HOST_DEVICE static int memory_size(const Table& table) {
    return state_size(table) + kFits * 2 * (table.triangle() + kPanelRows * table.order());
  }

  WARPFIT_HOST_DEVICE DoubleDoubleFits(const Job& job, double* state, double* scratch)
      : job_(job),
        sums_(reinterpret_cast<TripleWordSums*>(state)),
        tallies_(sums_ + job.table.triangle()),
        shifts_(reinterpret_cast<Real*>(state) + 3 * sum_count(job.table)),
        scratch_(reinterpret_cast<Number*>(scratch)) {}

  WARPFIT_HOST_DEVICE void sum(const Fit* fits) {
    const Table& table = job_.table;
    for (int e = 0; e < sum_count(table); ++e) sums_[e] = {};
    take_shifts(job_, fits, 1 + table.features, shifts_);
    const Index most = max_loose_rows<kFits>(fits);
    for (Index first = 0; first < most; first += kPanelRows) {
      const int held = most - first < kPanelRows ? static_cast<int>(most - first) : kPanelRows;
      for (int r = 0; r < held; ++r) {
        Index positions[kFits];
        loose_positions<kFits>(fits, first + r, positions);
        load_row(positions, scratch_ + r * table.order());
      }
      add_panel(held);
    }
  }

  WARPFIT_HOST_DEVICE void store_node(int lane, TripleWordSum* node) const {
    for (int e = 0; e < sum_count(job_.table); ++e) node[e] = sums_[e].get(lane);
  }

  WARPFIT_HOST_DEVICE void add_node(int lane, const TripleWordSum* node) {
    for (int e = 0; e < sum_count(job_.table); ++e) sums_[e].add(lane, node[e]);
  }

  WARPFIT_HOST_DEVICE void solve(const Fit* fits, int count) {
    const int triangle = job_.table.triangle();
    for (int e = 0; e < triangle; ++e) {
      gather(scratch_[e], [&](int lane) { return sums_[e].get(lane).value(); });
    }
    Real rows;
    gather(rows, [&](int lane) { return tally(kRows, lane); });
    for (int lane = 0; lane < kFits; ++lane) stands_[lane] = needs_no_scaling(lane);

    SmallFit<Number> fit(job_, scratch_, shifts_, scratch_ + triangle);
    fit.solve([&](int j, const Real& residual) { return keeps(fit, j, residual, rows); },
              [&](int t, typename SmallFit<Number>::Target target) {
                for (int lane = 0; lane < count; ++lane) judge(fit, lane, t, target);
                fit.write(fits, count, t, target, rows);
              });
    for (int lane = 0; lane < count; ++lane) {
      const bool infinite = tally(kInfiniteRows, lane) > 0;
      conclude(job_, fits[lane], infinite ? ManyStatus::infinite_value : fit.status(lane),
               static_cast<Index>(tally(kRows, lane)), infinite || stands_[lane]);
    }
  }

 private:
  // A TripleWordSum for each lane, laid out so that a loop over the lanes is vectorised.
  struct TripleWordSums {
    double high[kFits];
    double middle[kFits];
    double low[kFits];

    WARPFIT_HOST_DEVICE TripleWordSum get(int lane) const {
      return {high[lane], middle[lane], low[lane]};
    }

    template <class Term>
    WARPFIT_HOST_DEVICE void add(int lane, const Term& term) {
      TripleWordSum sum = get(lane);
      sum.add(term);
      high[lane] = sum.high;
      middle[lane] = sum.middle;
      low[lane] = sum.low;
    }
  };

  // These follow the products. Then come, for each target, its values that are not zero, and the
  // sum of their exponents: a geometric mean, which no outlier inflates.
  enum Tally { kRows, kInfiniteRows, kHugeRows, kTinyRows, kTallies };

  // A product is off by about this share of its columns' norms.
  static constexpr double kProductNoise = 0x1p-104;
  // Within this factor of one, a value or a weight needs no scaling.
  static constexpr double kMaxValue = 0x1p130;
  static constexpr double kMaxFinite = 0x1.fffffffffffffp1023;
  // Under this share of a sum of squares, what is left of it has too few digits.
  static constexpr double kMinFraction = 0x1p-60;
  // A fit is exact if its residual sum is within a few times its noise, and that noise is this
  // share of the squares of ordinary values.
  static constexpr double kExactNoises = 16;
  static constexpr double kExactFitTolerance = 0x1p-84;
  // What is under this share of an ordinary value is far below its rounding.
  static constexpr double kRelativeZeroTolerance = 0x1p-70;

  WARPFIT_HOST_DEVICE double& tally(int which, int lane) const {
    return tallies_[which].high[lane];
  }

  WARPFIT_HOST_DEVICE void add_to_tally(int which, const Real& value) {
    for (int lane = 0; lane < kFits; ++lane) tally(which, lane) += lane_of(value, lane);
  }

  // Products of tiny values may underflow, which is harmless in columns that have larger ones too.
  WARPFIT_HOST_DEVICE bool needs_no_scaling(int lane) const {
    bool harmless = true;
    for (int j = 0; tally(kTinyRows, lane) > 0 && j < job_.table.order(); ++j) {
      harmless &= sums_[packed_index(j, j)].high[lane] >= 1 / (kMaxValue * kMaxValue);
    }
    return harmless && tally(kHugeRows, lane) == 0;
  }

  // Zeros stand in for a row that does not count, or cannot be summed.
  WARPFIT_HOST_DEVICE void load_row(const Index* positions, Number* entries) {
    const Table& table = job_.table;
    const int order = table.order();
    Real* values = reinterpret_cast<Real*>(scratch_ + kPanelRows * order);
    const Real weight = values[0] = read_row(job_, positions, values, 1);
    const Real counts = select_positive(weight, Real{1}, Real{});
    Real finite{1};
    Real ordinary = counts;
    Real tiny{};
    for (int j = 0; j < order; ++j) {
      const Real size = absolute(values[j]);
      finite = select_less_equal(size, Real{kMaxFinite}, finite, Real{});
      ordinary = select_less_equal(size, Real{kMaxValue}, ordinary, Real{});
      tiny =
          select_less_equal(Real{1 / kMaxValue}, size, tiny, select_positive(size, counts, tiny));
    }
    add_to_tally(kRows, counts);
    add_to_tally(kInfiniteRows, counts * (Real{1} - finite));
    add_to_tally(kHugeRows, counts - ordinary);
    add_to_tally(kTinyRows, tiny);
    for (int j = 0; j < order; ++j) values[j] = select_positive(ordinary, values[j], Real{});
    for (int t = 0; t < table.targets; ++t) {
      tally_target(t, absolute(values[1 + table.features + t]));
    }

    Number root{ordinary};
    if (table.weighted) {
      gather(root, [&](int lane) { return weight_root(lane_of(values[0], lane)); });
    }
    entries[0] = root;
    for (int j = 1; j <= table.features; ++j) entries[j] = Number{values[j]};
    for (int j = 1 + table.features; j < order; ++j) {
      entries[j] = Number{values[j]} - Number{shifts_[j] * ordinary};
    }
    for (int j = 1; table.weighted && j < order; ++j) entries[j] = entries[j] * root;
  }

  WARPFIT_HOST_DEVICE void tally_target(int t, const Real& size) {
    Real exponent;
    gather(exponent, [&](int lane) {
      return static_cast<double>((std::bit_cast<std::int64_t>(lane_of(size, lane)) >> 52) - 1023);
    });
    add_to_tally(kTallies + 2 * t, select_positive(size, Real{1}, Real{}));
    add_to_tally(kTallies + 2 * t + 1, select_positive(size, exponent, Real{}));
  }

  WARPFIT_HOST_DEVICE void add_panel(int rows) {
    const int order = job_.table.order();
    Number* runs = scratch_ + kPanelRows * order;
    TripleWordSums* sum = sums_;
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j <= i; ++j) runs[j] = Number{};
      for (int r = 0; r < rows; ++r) {
        const Number* row = scratch_ + r * order;
        const Number left = row[i];
        for (int j = 0; j <= i; ++j) {
          gather(runs[j], [&](int lane) {
            DoubleDouble run = lane_of(runs[j], lane);
            add_product(run, lane_of(left, lane), lane_of(row[j], lane));
            return run;
          });
        }
      }
      for (int j = 0; j <= i; ++j, ++sum) {
        const Number run = runs[j];
        for (int lane = 0; lane < kFits; ++lane) sum->add(lane, lane_of(run, lane));
      }
    }
  }

  WARPFIT_HOST_DEVICE ColumnNorms compute_norms(int j, int lane) const {
    const auto product = [&](int a, int b) { return sums_[packed_index(a, b)].get(lane).value(); };
    const DoubleDouble sum = product(j, 0);
    const DoubleDouble squares = product(j, j);
    const double centred_squares = (squares - sum * (sum / product(0, 0))).high;
    const double norm = std::sqrt(squares.high);
    return {norm, std::sqrt(std::fmax(centred_squares, 0.0)), norm};
  }

  // The rank rule's bound for feature j, whose regression is in `fit.b`.
  WARPFIT_HOST_DEVICE AliasingBound compute_bound(const SmallFit<Number>& fit, int j,
                                                  int lane) const {
    AliasingBound bound(job_.tolerances[j - 1], compute_norms(j, lane),
                        std::sqrt(lane_of(fit.weight, lane).high));
    bound.add_intercept(lane_of(fit.b[0], lane).high);
    for (int k = 1; k < j; ++k) {
      bound.add_column(lane_of(fit.b[k], lane).high, job_.tolerances[k - 1], compute_norms(k, lane),
                       lane_of(fit.inverse[k], lane));
    }
    return bound;
  }

  // One in each lane that keeps feature j, else zero.
  WARPFIT_HOST_DEVICE Real keeps(const SmallFit<Number>& fit, int j, const Real& residual,
                                 const Real& rows) {
    if (job_.alpha > 0) {
      for (int lane = 0; lane < kFits; ++lane) {
        stands_[lane] &=
            lane_of(residual, lane) >= kMinFraction * lane_of(fit.squares[j], lane).high;
      }
      return Real{1};
    }
    Real kept;
    gather(kept, [&](int lane) {
      return compute_bound(fit, j, lane).is_aliased(lane_of(residual, lane)) ? 0.0 : 1.0;
    });
    return select_positive(rows - fit.rank, kept, Real{});
  }

  // Each error is held to a share of its coefficient or, for one that is all but zero, of the noise
  // in the data or of an ordinary value. What is mere rounding becomes zero.
  WARPFIT_HOST_DEVICE void judge(SmallFit<Number>& fit, int lane, int t,
                                 typename SmallFit<Number>::Target& target) {
    const auto own = [lane](const auto& number) { return lane_of(rough(number), lane); };
    const double rows = tally(kRows, lane);
    const double values = tally(kTallies + 2 * t, lane);
    const double ordinary =
        values == 0 ? 0
                    : std::ldexp(std::sqrt(own(fit.weight)),
                                 static_cast<int>(tally(kTallies + 2 * t + 1, lane) / values));
    const double noise = kProductNoise * own(target.length) * (1 + job_.terms());
    const bool exact = own(target.residual) <= kExactNoises * noise &&
                       noise <= kExactFitTolerance * ordinary * ordinary;
    const bool known = noise <= kUsualLimits.residual_sum * own(target.residual);
    const bool spans_the_rows = job_.alpha == 0 && own(fit.rank) == rows;
    if (spans_the_rows || own(target.residual) <= noise) set_lane(target.residual, lane, {});
    bool& stands = stands_[lane];
    stands &= known || exact || spans_the_rows || !job_.wants_errors();
    stands &= own(target.total) >= kMinFraction * own(target.squares);

    const double scatter = known ? std::sqrt(own(target.residual) / rows) : 0;
    const double least = scatter > ordinary ? scatter : ordinary;
    const double unit_error = std::sqrt(kProductNoise * noise * own(fit.trace));
    for (int k = 0; k <= job_.table.features; ++k) {
      if (own(fit.kept[k]) == 0) continue;
      const double error = unit_error * std::sqrt(own(fit.inverse[k]));
      const double size = std::abs(own(fit.b[k]));
      const double norm = std::sqrt(own(fit.squares[k]));
      stands &= error <= kUsualLimits.coefficients * (size + least / norm);
      if (size <= error && size * norm < kRelativeZeroTolerance * ordinary)
        set_lane(fit.b[k], lane, {});
    }
  }

  const Job& job_;
  TripleWordSums* sums_;
  TripleWordSums* tallies_;
  Real* shifts_;
  Number* scratch_;
  bool stands_[kFits] = {};
};

}  // namespace warpfit::many
