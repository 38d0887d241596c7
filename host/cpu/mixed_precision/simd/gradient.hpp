// Float64 products of x - shifts with a vector. A line is a row of a row-major view, and a column
// of any other. Each product is either a dot product along the lines or a weighted sum of them.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

/// The axis of x that indexes a product's result.
enum class Axis { rows, columns };

/// Lines `first` to `first + kCount` of a block of x, less their shifts.
template <class T, bool kRowMajor, Index kCount>
class ShiftedLines {
 public:
  HWY_INLINE ShiftedLines(const InputView& x, Range rows, const double* shifts, Index first)
      : shifts_(kRowMajor ? shifts : shifts + first) {
    WARPFIT_UNROLLED
    for (Index line = 0; line < kCount; ++line) {
      starts_[line] = kRowMajor
                          ? column_start<const T>(x, 0) + (rows.first + first + line) * x.stride
                          : column_start<const T>(x, first + line) + rows.first;
    }
  }

  HWY_INLINE Vector load_vector(Index line, Index i) const {
    return load(starts_[line] + i) - (kRowMajor ? load(shifts_ + i) : broadcast(shifts_[line]));
  }
  HWY_INLINE double load_value(Index line, Index i) const {
    return starts_[line][i] - shifts_[kRowMajor ? i : line];
  }

  /// Prefetches at least half as many bytes as one vector of each line holds, as a pass has two
  /// products.
  static HWY_INLINE void prefetch(const Line*& next, const Line* end) {
    constexpr Index kLineCount = divide_up(kCount * kLanes * Index{sizeof(T)}, 2 * kLineBytes);
    for (Index k = 0; k < kLineCount; ++k) {
      if (next != end) request(*next++);
    }
  }

 private:
  const T* starts_[kCount];
  const double* shifts_;
};

/// out[line] += the dot product of each line with `factors`.
template <class T, bool kRowMajor, Index kCount>
HWY_INLINE void add_line_dots(const ShiftedLines<T, kRowMajor, kCount>& lines, Index length,
                              const double* HWY_RESTRICT factors, double* HWY_RESTRICT out,
                              const Line*& next, const Line* end) {
  Vector sums[kCount];
  WARPFIT_UNROLLED
  for (Index line = 0; line < kCount; ++line) sums[line] = hn::Zero(kDoubles);
  Index i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    lines.prefetch(next, end);
    const Vector factor = load(factors + i);
    WARPFIT_UNROLLED
    for (Index line = 0; line < kCount; ++line) {
      sums[line] = hn::MulAdd(lines.load_vector(line, i), factor, sums[line]);
    }
  }
  WARPFIT_UNROLLED
  for (Index line = 0; line < kCount; ++line) {
    double sum = hn::GetLane(hn::SumOfLanes(kDoubles, sums[line]));
    for (Index k = i; k < length; ++k) sum += lines.load_value(line, k) * factors[k];
    out[line] += sum;
  }
}

/// out += the sum of the lines, each times its factor.
template <class T, bool kRowMajor, Index kCount>
HWY_INLINE void add_scaled_lines(const ShiftedLines<T, kRowMajor, kCount>& lines, Index length,
                                 const double* HWY_RESTRICT factors, double* HWY_RESTRICT out,
                                 const Line*& next, const Line* end) {
  Vector scales[kCount];
  WARPFIT_UNROLLED
  for (Index line = 0; line < kCount; ++line) scales[line] = broadcast(factors[line]);
  Index i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    lines.prefetch(next, end);
    Vector sum = load(out + i);
    WARPFIT_UNROLLED
    for (Index line = 0; line < kCount; ++line) {
      sum = hn::MulAdd(lines.load_vector(line, i), scales[line], sum);
    }
    store(sum, out + i);
  }
  for (; i < length; ++i) {
    for (Index line = 0; line < kCount; ++line) out[i] += lines.load_value(line, i) * factors[line];
  }
}

template <Axis kAxis, class T, bool kRowMajor>
void multiply_lines(const InputView x, Range rows, const double* shifts, const double* factors,
                    double* out, Lines prefetch_lines) {
  const Index line_count = kRowMajor ? rows.count : x.cols;
  const Index length = kRowMajor ? x.cols : rows.count;
  const Line* next = prefetch_lines.data();
  const Line* end = next + prefetch_lines.size();
  Index first = 0;
  const auto multiply_groups = [&](auto count) HWY_ATTR {
    for (; first + count() <= line_count; first += count()) {
      const ShiftedLines<T, kRowMajor, count()> lines(x, rows, shifts, first);
      if constexpr (kRowMajor == (kAxis == Axis::rows)) {
        add_line_dots(lines, length, factors, out + first, next, end);
      } else {
        add_scaled_lines(lines, length, factors + first, out, next, end);
      }
    }
  };
  multiply_groups(Size<4>());
  multiply_groups(Size<1>());
}

/// out += (x - shifts) * factors for Axis::rows, and (x - shifts)' * factors for Axis::columns.
template <Axis kAxis>
void multiply_shifted(const InputView& x, Range rows, const double* shifts, const double* factors,
                      double* out, Lines prefetch_lines) {
  const bool is_row_major = x.layout == Layout::row_major;
  const auto multiply = x.type == ScalarType::float32
                            ? (is_row_major ? multiply_lines<kAxis, float, true>
                                            : multiply_lines<kAxis, float, false>)
                            : (is_row_major ? multiply_lines<kAxis, double, true>
                                            : multiply_lines<kAxis, double, false>);
  multiply(x, rows, shifts, factors, out, prefetch_lines);
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
