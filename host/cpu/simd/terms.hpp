// Weights and powers, a column at a time. As in exact_products.hpp, the loops over lanes are plain.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

bool add_ordinary_weights(const double* weights, Index count, WeightScan& scan) {
  // So many of them leave a product in range.
  constexpr Index kFactors = 16;
  const Vector zero = hn::Zero(kDoubles);
  const Vector one = broadcast(1);
  WeightScan found = scan;
  Vector largest = zero;
  for (Index first = 0; first < count; first += kFactors * kLanes) {
    Vector product = one;
    auto ordinary = zero == zero;
    for (Index i = first; i < std::min(count, first + kFactors * kLanes); i += kLanes) {
      const Vector weight = load(weights + i);
      const Vector factor = hn::IfThenElse(weight == zero, one, weight);
      ordinary =
          hn::And(ordinary, hn::And(factor > broadcast(0x1p-60), factor < broadcast(0x1p60)));
      found.positive += static_cast<Index>(hn::CountTrue(kDoubles, weight > zero));
      largest = hn::Max(largest, weight);
      product *= factor;
    }
    if (!hn::AllTrue(kDoubles, ordinary)) return false;
    double products[kLanes];
    store(product, products);
    for (const double lane : products) found.multiply(lane);
  }
  found.largest = std::max(found.largest, hn::GetLane(hn::MaxOfLanes(kDoubles, largest)));
  scan = found;
  return true;
}

void spread_missing(const Panel& panel, double* weights) {
  const Panel p = panel;
  for (Index row = 0; row < p.rows; row += kLanes) {
    Vector weight = load(weights + row);
    for (Index j = 0; j < p.columns; ++j) {
      const Vector value = load(p.strip(j) + row);
      weight = hn::IfThenElse(hn::IsNaN(value), value, weight);
    }
    store(weight, weights + row);
  }
}

void compute_sqrt_weights(const DoubleDoublePanel& weights, double scale) {
  double* HWY_RESTRICT high = weights.high.values;
  double* HWY_RESTRICT low = weights.low;
  const Index rows = weights.high.rows;
  for (Index row = 0; row < rows; ++row) {
    const DoubleDouble root = weight_root(high[row] * scale);
    high[row] = root.high;
    if (low != nullptr) low[row] = root.low;
  }
}

/// `power(row)` is the term before its shift. `values` may be `out`, row for row.
template <class Power>
HWY_INLINE void weigh_term(const double* values, Power power, double shift, const SqrtWeights roots,
                           Range rows, double* high, double* low) {
  const Index end = rows.end();
  if (low == nullptr) {
    WARPFIT_IVDEP
    for (Index row = rows.first; row < end; ++row) {
      const double entry = compute_entry_f64(power(row), shift, roots.high[row]);
      const double uncounted = get_unused_row_entry(values[row], roots.drops_missing);
      high[row] = roots.high[row] > 0 ? entry : uncounted;
    }
    return;
  }
  WARPFIT_IVDEP
  for (Index row = rows.first; row < end; ++row) {
    const DoubleDouble root{roots.high[row], roots.low[row]};
    const DoubleDouble entry = compute_entry_double_double(power(row), shift, root);
    const double uncounted = get_unused_row_entry(values[row], roots.drops_missing);
    high[row] = root.high > 0 ? entry.high : uncounted;
    low[row] = root.high > 0 ? entry.low : 0;
  }
}

void form_term(const double* values, const ScaledTerm& term, const SqrtWeights& roots,
               const DoubleDoublePanel& out) {
  const double scale = term.scale;
  const Range all{0, out.high.rows};
  if (term.term.power == 1) {
    const auto scaled = [=](Index row) HWY_ATTR { return DoubleDouble{values[row] * scale, -0.0}; };
    return weigh_term(values, scaled, term.shift, roots, all, out.high.values, out.low);
  }
  constexpr Index kBatch = 128;
  double high[kBatch];
  double low[kBatch];
  for (Index first = 0; first < all.count; first += kBatch) {
    const Range rows = all.take(first, kBatch);
    for (Index i = 0; i < rows.count; ++i) {
      high[i] = values[first + i] * scale;
      low[i] = 0;
    }
    for (int k = 1; k < term.term.power; ++k) {
      for (Index i = 0; i < rows.count; ++i) {
        const DoubleDouble next = next_power({high[i], low[i]}, values[first + i] * scale);
        high[i] = next.high;
        low[i] = next.low;
      }
    }
    const auto raised = [&](Index row)
                            HWY_ATTR { return DoubleDouble{high[row - first], low[row - first]}; };
    weigh_term(values, raised, term.shift, roots, rows, out.high.values, out.low);
  }
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
