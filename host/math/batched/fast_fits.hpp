// The float64 pass, for as many fits at once as `Real` has lanes. Its sums are the packed
// cross-products of sqrt(w) * ([1 x y] - shift), and then the rows that count.
#pragma once

#include "math/batched/small_fit.hpp"
#include "math/batched/strips.hpp"
#include "math/error_limits.hpp"
#include "math/rank_rule.hpp"

namespace warpfit::many {

template <class Real>
WARPFIT_HOST_DEVICE inline Real summed_entry(const Real& value, const Real& shift,
                                             const Real& root) {
  return select_positive(root, (value - shift) * root, Real{});
}

template <class Real>
class FastFits {
 public:
  using Sum = double;
  static constexpr int kFits = kLanes<Real>;

  WARPFIT_HOST_DEVICE static int sum_count(const Table& table) { return table.triangle() + 1; }
  /// The doubles of a fit's sums and shifts, which `solve` starts from.
  WARPFIT_HOST_DEVICE static int state_size(const Table& table) {
    return kFits * (sum_count(table) + table.order());
  }
  /// The doubles of its state and then its scratch.
  WARPFIT_HOST_DEVICE static int memory_size(const Table& table) {
    return state_size(table) + kFits * kPanelRows * table.order();
  }

  WARPFIT_HOST_DEVICE FastFits(const Job& job, double* state, double* scratch)
      : job_(job),
        sums_(reinterpret_cast<Real*>(state)),
        shifts_(sums_ + sum_count(job.table)),
        scratch_(reinterpret_cast<Real*>(scratch)) {}

  /// Starts afresh, with each lane's loose rows.
  WARPFIT_HOST_DEVICE void sum(const Fit* fits) {
    for (int e = 0; e < sum_count(job_.table); ++e) sums_[e] = Real{};
    take_shifts(job_, fits, 1, shifts_);
    const Index most = max_loose_rows<kFits>(fits);
    Real& rows = sums_[job_.table.triangle()];
    for (Index first = 0; first < most; first += kPanelRows) {
      for (int r = 0; r < kPanelRows; ++r) {
        Index positions[kFits];
        loose_positions<kFits>(fits, first + r, positions);
        rows = rows + load_row(positions, scratch_ + r, kPanelRows);
      }
      add_panel();
    }
  }

  /// to = from + the sums of one row in each lane, under the shifts of the last `sum`.
  WARPFIT_HOST_DEVICE void add_row(const Index* positions, const Real* from, Real* to) {
    const Real counts = load_row(positions, scratch_, 1);
    for (int i = 0; i < job_.table.order(); ++i) {
      const Real left = scratch_[i];
      for (int j = 0; j <= i; ++j) *to++ = *from++ + left * scratch_[j];
    }
    *to = *from + counts;
  }

  /// One lane's first sum. The rest follow `kFits` apart.
  WARPFIT_HOST_DEVICE double* sums(int lane) const {
    return reinterpret_cast<double*>(sums_) + lane;
  }

  /// Likewise its shifts.
  WARPFIT_HOST_DEVICE double* shifts(int lane) const {
    return reinterpret_cast<double*>(shifts_) + lane;
  }

  WARPFIT_HOST_DEVICE void store_node(int lane, double* node) const {
    for (int e = 0; e < sum_count(job_.table); ++e) node[e] = sums(lane)[e * kFits];
  }

  WARPFIT_HOST_DEVICE void add_node(int lane, const double* node) {
    for (int e = 0; e < sum_count(job_.table); ++e) sums(lane)[e * kFits] += node[e];
  }

  /// Writes the first `count` lanes' results, and whether each is left in doubt.
  WARPFIT_HOST_DEVICE void solve(const Fit* fits, int count) {
    const Real rows = sums_[job_.table.triangle()];
    SmallFit<Real> fit(job_, sums_, shifts_, scratch_);
    stands_ = Real{1};
    require_in_range(fit.weight);
    for (int j = 1; j <= job_.table.features; ++j) {
      fit.kept[j] = job_.alpha == 0 && any_zero(sums_[packed_index(j, j)]) ? varies(j) : Real{1};
    }
    Real offsets{1};
    fit.solve(
        [&](int j, const Real& residual) {
          const Real kept = fit.kept[j];
          const Real squares = select_positive(kept, fit.squares[j], Real{1});
          require_in_range(select_positive(kept, residual, Real{1}));
          require_in_range(squares);
          offsets = offsets + kept * (Real{1} + fit.weight * shifts_[j] * shifts_[j] / squares);
          return kept;
        },
        [&](int t, const typename SmallFit<Real>::Target& target) {
          judge(fit, target, shifts_[1 + job_.table.features + t], rows);
          fit.write(fits, count, t, target, rows);
        });
    require(Real{kRounding} * fit.trace, Real{kUsualLimits.coefficients});
    // Any residual is X w with |X w|^2 >= |norm * w|^2 / trace. At this trace, the rank rule
    // aliases only a constant term, and then the square of its bound is at most 8 tolerance^2 |norm
    // * w|^2 offsets. Twice that is a margin for rounding.
    const double tolerance = 2 * get_binary_tolerance(job_.table.type);
    require(Real{16 * tolerance * tolerance} * fit.trace * offsets, Real{1});

    for (int lane = 0; lane < count; ++lane) {
      conclude(job_, fits[lane], fit.status(lane), static_cast<Index>(lane_of(rows, lane)),
               lane_of(stands_, lane) != 0);
    }
  }

 private:
  static constexpr double kRounding = 0x1p-53;
  // A coefficient is clearly not zero beyond four standard errors.
  static constexpr double kClearVariances = 16;
  // Within this factor of one, no product of two sums overflows or underflows.
  static constexpr double kMaxSquares = 0x1p400;

  // Returns one in each lane whose row counts. The others get zeros.
  WARPFIT_HOST_DEVICE Real load_row(const Index* positions, Real* entries, Index stride) {
    const Real weight = read_row(job_, positions, entries, stride);
    const Real root = entries[0] = job_.table.weighted ? root_of(weight) : weight;
    for (int j = 1; j < job_.table.order(); ++j) {
      entries[j * stride] = summed_entry(entries[j * stride], shifts_[j], root);
    }
    return select_positive(root, Real{1}, Real{});
  }

  // Zero where feature j equals its shift throughout, as a dummy often does: it is then aliased,
  // with no digit at risk. Its squares alone might only have underflowed.
  WARPFIT_HOST_DEVICE Real varies(int j) const {
    Real size{};
    for (int i = 0; i < job_.table.order(); ++i) {
      size = size + absolute(sums_[i < j ? packed_index(j, i) : packed_index(i, j)]);
    }
    return select_positive(size, Real{1}, Real{});
  }

  WARPFIT_HOST_DEVICE void add_panel() {
    const int order = job_.table.order();
    Real* sum = sums_;
    for (int i = 0; i < order; ++i) {
      const Real* left = scratch_ + i * kPanelRows;
      const Real a[] = {left[0], left[1], left[2], left[3], left[4], left[5], left[6], left[7]};
      for (const Real* b = scratch_; b <= left; b += kPanelRows, ++sum) {
        *sum = *sum + ((a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]) +
                       (a[4] * b[4] + a[5] * b[5] + a[6] * b[6] + a[7] * b[7]));
      }
    }
  }

  WARPFIT_HOST_DEVICE void require(const Real& value, const Real& limit) {
    stands_ = select_less_equal(value, limit, stands_, Real{});
  }

  WARPFIT_HOST_DEVICE void require_in_range(const Real& squares) {
    require(Real{1 / kMaxSquares}, squares);
    require(squares, Real{kMaxSquares});
  }

  // Rounding moves a product by about u * norm_i * norm_j, and so coefficient k by up to
  // u * sqrt(length * inverse_k * trace). Errors and limits are compared as squares.
  WARPFIT_HOST_DEVICE void judge(const SmallFit<Real>& fit,
                                 const typename SmallFit<Real>::Target& target, const Real& shift,
                                 const Real& rows) {
    const Real noise = Real{kRounding * kRounding} * target.length * fit.trace;
    const Real variance = target.residual / rows;
    const auto check = [&](int k, const Real& error, double limit) {
      const Real size = fit.b[k] * fit.b[k];
      const Real spread = variance * fit.inverse[k];
      const Real near_zero = Real{kUsualLimits.zero_intercept * kUsualLimits.zero_intercept};
      require(error,
              Real{limit * limit} * size + select_less_equal(size, Real{kClearVariances} * spread,
                                                             near_zero * spread, Real{}));
    };
    Real slopes{};
    Real moved = absolute(shift);
    for (int k = 1; k <= job_.table.features; ++k) {
      check(k, noise * fit.inverse[k], kUsualLimits.coefficient);
      slopes = slopes + absolute(fit.b[k]);
      moved = moved + absolute(fit.b[k] * shifts_[k]);
    }
    if (job_.intercept) {
      const Real rounding = Real{kRounding} * moved;
      check(0, noise * fit.inverse[0] + rounding * rounding, kUsualLimits.intercept);
    }
    // Squares underflow long before other products, so a constant target must have no slope.
    require_in_range(select_less_equal(slopes + target.squares, Real{}, Real{1}, target.squares));
    require(Real{kRounding} * target.squares, Real{kUsualLimits.coefficients} * target.total);
    if (job_.wants_errors()) {
      require(Real{kRounding} * target.length, Real{kUsualLimits.residual_sum} * target.residual);
    }
  }

  const Job& job_;
  Real* sums_;
  Real* shifts_;
  Real* scratch_;
  Real stands_{};  // One in each lane that has met every requirement, else zero.
};

}  // namespace warpfit::many
