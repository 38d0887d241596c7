// Sums that keep their rounding errors. The loops over lanes are plain, so that they share the
// arithmetic of double_double.hpp with the GPU; the compiler turns each into vector instructions.
// Where the processor has no fused multiply-add, std::fma is still exact.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

void add_compensated(const double* HWY_RESTRICT terms, Index count, double* HWY_RESTRICT high,
                     double* HWY_RESTRICT low) {
  for (Index i = 0; i < count; ++i) {
    const DoubleDouble sum = two_sum(high[i], terms[i]);
    high[i] = sum.high;
    low[i] += sum.low;
  }
}

/// Reads an DoubleDoublePanel's values from some place on, as double or as DoubleDouble.
template <class Value>
struct Words {
  const double* high;
  const double* low;

  HWY_INLINE Words(const DoubleDoublePanel& panel, Index column, Index row)
      : high(panel.high.strip(column) + row),
        low(std::is_same_v<Value, double> ? nullptr : panel.low + (high - panel.high.values)) {}

  HWY_INLINE Value operator[](Index i) const {
    if constexpr (std::is_same_v<Value, double>) {
      return high[i];
    } else {
      return {high[i], low[i]};
    }
  }
};

template <class Value>
void combine_words(const DoubleDoublePanel panel, std::span<const Summand> summands,
                   const DoubleDoublePanel out, Lines ahead) {
  constexpr Index kRows = 4 * kLanes;
  const Index share = divide_up(std::ssize(ahead) * kRows, panel.high.rows);
  for (Index row = 0; row < panel.high.rows; row += kRows) {
    request_first(ahead, share);
    double high[kRows];
    double low[kRows];
    const auto for_each_row = [&](const Summand summand, auto update) HWY_ATTR {
      const Words<Value> column(panel, summand.column, row);
      WARPFIT_IVDEP
#pragma GCC unroll 1
      for (Index i = 0; i < kRows; ++i) {
        const DoubleDouble run = update(i, summand.coefficient, column[i]);
        high[i] = run.high;
        low[i] = run.low;
      }
    };
    for_each_row(summands.front(),
                 [](Index, DoubleDouble a, Value b) HWY_ATTR { return first_product(a, b); });
    for (const Summand& summand : summands.subspan(1)) {
      for_each_row(summand, [&](Index i, DoubleDouble a, Value b) HWY_ATTR {
        DoubleDouble run{high[i], low[i]};
        add_product(run, a, b);
        return run;
      });
    }
    WARPFIT_IVDEP
#pragma GCC unroll 1
    for (Index i = 0; i < kRows; ++i) {
      const DoubleDouble sum = two_sum(high[i], low[i]);
      out.high.values[row + i] = sum.high;
      out.low[row + i] = sum.low;
    }
  }
}

void combine_double_double(const DoubleDoublePanel& panel, std::span<const Summand> summands,
                           const DoubleDoublePanel& out, Lines ahead) {
  (panel.low == nullptr ? combine_words<double> : combine_words<DoubleDouble>)(panel, summands, out,
                                                                               ahead);
}

/// One run of kDotBlockLength products in each lane.
template <class Left, class Right>
HWY_INLINE void add_exact_run(const Words<Left> a, const Words<Right> b, double* words) {
  WARPFIT_IVDEP
#pragma GCC unroll 1
  for (Index lane = 0; lane < kLanes; ++lane) {
    DoubleDouble run = first_product(a[lane], b[lane]);
    WARPFIT_UNROLLED
    for (Index k = 1; k < kDotBlockLength; ++k) {
      add_product(run, a[k * kLanes + lane], b[k * kLanes + lane]);
    }
    TripleWordSum sum{words[lane], words[kLanes + lane], words[2 * kLanes + lane]};
    sum.add(run);
    words[lane] = sum.high;
    words[kLanes + lane] = sum.middle;
    words[2 * kLanes + lane] = sum.low;
  }
}

template <class Left, class Right>
void add_word_products(const DoubleDoublePanel left, const DoubleDoublePanel right, double* sums,
                       Lines ahead) {
  const bool triangle = left.high.values == right.high.values;
  const Index share =
      divide_up(std::ssize(ahead) * kDotBlockLength * kLanes, left.high.rows * right.high.columns);
  for (Index row = 0; row < left.high.rows; row += kDotBlockLength * kLanes) {
    for (Index i = 0; i < left.high.columns; ++i) {
      for (Index j = 0; j < (triangle ? i + 1 : right.high.columns); ++j) {
        request_first(ahead, share);
        add_exact_run<Left, Right>({left, i, row}, {right, j, row},
                                   sums + (i * right.high.columns + j) * 3 * kLanes);
      }
    }
  }
}

void add_double_double_products(const DoubleDoublePanel& left, const DoubleDoublePanel& right,
                                double* sums, Lines ahead) {
  if (left.low == nullptr) return add_word_products<double, double>(left, right, sums, ahead);
  if (right.low == nullptr)
    return add_word_products<DoubleDouble, double>(left, right, sums, ahead);
  add_word_products<DoubleDouble, DoubleDouble>(left, right, sums, ahead);
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
