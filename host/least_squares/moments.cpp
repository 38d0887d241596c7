#include "least_squares/moments.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "base/ivdep.hpp"
#include "base/target_clones.hpp"

namespace warpfit {
namespace {

DoubleDouble times_power_of_two(DoubleDouble value, double power) {
  return {value.high * power, value.low * power};
}

// Some moments, seen in the scales and shifts of others. Moving column j by d_j adds
// d_i t_j + d_j t_i to product (i, j), where t_j is the column's sum plus half of d_j * weight.
struct Rebased {
  Rebased(const Moments& source, const Moments& frame)
      : factors(source.order()), moves(source.order()), halfway_sums(source.order()) {
    const int root_exponent = (source.weight_exponent - frame.weight_exponent) / 2;
    const double root = std::ldexp(1.0, root_exponent);
    weight = times_power_of_two(times_power_of_two(source.weight(), root), root);
    for (Index j = 0; j < source.order(); ++j) {
      const int exponent = source.exponents[j] - frame.exponents[j];
      const double scale = exponent == 0 ? 1 : std::ldexp(1.0, exponent);
      factors[j] = scale * root;
      moves[j] = two_sum(source.shifts[j] * scale, -frame.shifts[j]);
      halfway_sums[j] = times_power_of_two(source.product(source.ones(), j), factors[j] * root);
      if (moves[j].high == 0) continue;
      halfway_sums[j] = halfway_sums[j] + moves[j] * times_power_of_two(weight, 0.5);
      any_move = true;
    }
  }

  DoubleDouble weight;
  bool any_move = false;
  std::vector<double> factors;  // Powers of two, with the root of the weights' in each.
  std::vector<DoubleDouble> moves;
  std::vector<DoubleDouble> halfway_sums;
};

// Keeps three words apart, with the first two the nearest double-double.
inline void store_sum(const TripleWordSum& sum, double& high, double& low, double& lowest) {
  const DoubleDouble top = two_sum(sum.high, sum.middle);
  const DoubleDouble rest = two_sum(top.low, sum.low);
  const DoubleDouble nearest = two_sum(top.high, rest.high);
  high = nearest.high;
  low = nearest.low;
  lowest = rest.low;
}

// A row of three words.
template <class Word>
struct WordRow {
  Word* high;
  Word* low;
  Word* lowest;
};

template <bool kMoves>
[[gnu::always_inline]] inline void add_row_to(const Rebased& rebased, Index i,
                                              const WordRow<const double> from,
                                              const WordRow<double> to) {
  const double* factors = rebased.factors.data();
  const DoubleDouble* moves = rebased.moves.data();
  const DoubleDouble* sums = rebased.halfway_sums.data();
  const double row_factor = factors[i];
  const DoubleDouble row_move = moves[i];
  const DoubleDouble row_sum = sums[i];
  WARPFIT_IVDEP
  for (Index j = 0; j <= i; ++j) {
    const double factor = row_factor * factors[j];
    TripleWordSum sum{to.high[j], to.low[j], to.lowest[j]};
    sum.add(TripleWordSum{from.high[j] * factor, from.low[j] * factor, from.lowest[j] * factor});
    if constexpr (kMoves) {
      DoubleDouble moved = first_product(row_move, DoubleDouble{sums[j].high, sums[j].low});
      add_product(moved, DoubleDouble{moves[j].high, moves[j].low}, row_sum);
      sum.add(moved);
    }
    store_sum(sum, to.high[j], to.low[j], to.lowest[j]);
  }
}

WARPFIT_TARGET_CLONES void add_rebased_row(const Rebased& rebased, Index i,
                                           const WordRow<const double>& from,
                                           const WordRow<double>& to) {
  rebased.any_move ? add_row_to<true>(rebased, i, from, to)
                   : add_row_to<false>(rebased, i, from, to);
}

void add_products(const Moments& source, Moments& total) {
  const Rebased rebased(source, total);
  const std::vector<double> zeros(source.order());
  for (auto* words : {&total.high, &total.low, &total.lowest}) words->resize(source.high.size());
  for (Index i = 0; i < source.order(); ++i) {
    const Index at = packed_index(i, 0);
    const auto row = [&](const std::vector<double>& words) {
      return words.empty() ? zeros.data() : &words[at];
    };
    add_rebased_row(rebased, i, {row(source.high), row(source.low), row(source.lowest)},
                    {&total.high[at], &total.low[at], &total.lowest[at]});
  }
}

// All but the products.
Moments copy_metadata(const Moments& from) {
  Moments copy{from.features,        from.targets,   from.degrees,
               from.intercept,       from.rows,      from.rows_dropped,
               from.log_weights,     from.type,      from.form,
               from.device,          from.error,     from.ordinary_sizes,
               from.weight_exponent, from.exponents, from.shifts};
  copy.formats = from.formats;
  return copy;
}

// Moving a shift rounds the products, so each stays as long as it is within a standard deviation of
// its column's mean.
void centre_stray_shifts(const Moments& first, const Moments& second, Moments& frame) {
  const Rebased parts[] = {{first, frame}, {second, frame}};
  const double weight = (parts[0].weight + parts[1].weight).high;
  for (Index j = 0; j < frame.ones(); ++j) {
    double sum = 0;
    double squares = 0;
    for (const auto& [source, part] : {std::pair{&first, parts}, {&second, parts + 1}}) {
      const double move = part->moves[j].high;
      const double halfway = part->halfway_sums[j].high;
      sum += halfway + move * part->weight.high / 2;
      squares +=
          source->product(j, j).high * part->factors[j] * part->factors[j] + 2 * move * halfway;
    }
    if (2 * sum * sum > squares * weight) frame.shifts[j] += sum / weight;
  }
}

bool outweighs(const Moments& a, const Moments& b) {
  return std::ldexp(a.weight().high, a.weight_exponent - b.weight_exponent) > b.weight().high;
}

Form get_higher_precision(Form a, Form b) { return a == Form::careful || b == Form::fast ? a : b; }

// Of moments that both have rows.
Moments merge_rows(const Moments& heavier, const Moments& lighter) {
  Moments total = copy_metadata(heavier);
  total.rows += lighter.rows;
  total.log_weights += lighter.log_weights;
  if (lighter.type == ScalarType::float32) total.type = lighter.type;
  total.formats = merge_column_formats(heavier.formats, lighter.formats);
  total.form = get_higher_precision(total.form, lighter.form);
  total.error = std::max(total.error, lighter.error);
  for (Index t = 0; t < total.targets; ++t) {
    const auto [least, most] = std::minmax(heavier.ordinary_sizes[t], lighter.ordinary_sizes[t]);
    total.ordinary_sizes[t] = least > 0 ? least : most;
  }
  total.weight_exponent = std::max(total.weight_exponent, lighter.weight_exponent);
  for (Index j = 0; j < total.ones(); ++j) {
    total.exponents[j] = std::max(heavier.exponents[j], lighter.exponents[j]);
    total.shifts[j] = std::ldexp(heavier.shifts[j], heavier.exponents[j] - total.exponents[j]);
  }
  centre_stray_shifts(heavier, lighter, total);
  add_products(heavier, total);
  add_products(lighter, total);
  return total;
}

}  // namespace

// Rows under 2^-100 of the mean weight have left nothing in the moments.
double compute_typical_root_weight(const Moments& moments) {
  const auto rows = static_cast<double>(moments.rows);
  const double weight = moments.weight().high;
  const double log_mean = moments.log_weights / rows - moments.weight_exponent * std::numbers::ln2;
  return std::sqrt(std::clamp(rows * std::exp(log_mean), 0x1p-100 * weight, weight));
}

bool has_dominant_weights(const Moments& moments) {
  return compute_typical_root_weight(moments) < 0x1p-16 * std::sqrt(moments.weight().high);
}

Moments merge(const Moments& first, const Moments& second) {
  const auto combine = [&] {
    if (second.rows == 0) return first;
    if (first.rows == 0) return second;
    return outweighs(second, first) ? merge_rows(second, first) : merge_rows(first, second);
  };
  Moments total = combine();
  total.rows_dropped = first.rows_dropped + second.rows_dropped;
  if (second.rows > 0) total.device = second.device;
  return total;
}

Moments unshifted(const Moments& moments) {
  Moments result = copy_metadata(moments);
  std::ranges::fill(result.shifts, 0.0);
  add_products(moments, result);
  return result;
}

}  // namespace warpfit
