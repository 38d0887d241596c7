// The vector type of one instruction set. Like the rest of this directory, it has no include guard:
// kernels.cpp includes it once for each set.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles kDoubles;
constexpr Index kLanes = hn::MaxLanes(kDoubles);

/// The columns in a strip of an outer-product panel.
constexpr Index kStripWidth = std::max<Index>(kLanes, 4);

HWY_INLINE Vector broadcast(double value) { return hn::Set(kDoubles, value); }
HWY_INLINE void store(Vector value, double* to) { hn::StoreU(value, kDoubles, to); }

/// Starts to fetch a cache line.
HWY_INLINE void request(const void* address) { __builtin_prefetch(address, 0, 2); }

/// The same, into the first-level cache, for a place that is needed soon or is past an array's end.
template <class T>
HWY_INLINE void request_soon(const T* start, Index offset) {
  __builtin_prefetch(
      std::bit_cast<void*>(reinterpret_cast<std::uintptr_t>(start) + offset * sizeof(T)));
}

/// Requests input at a steady pace between multiplications, so that memory and arithmetic overlap.
/// It may run past the input, where a request does nothing, so it keeps a number and no pointer.
class Pacer {
 public:
  /// Starts `offset` values from `start`, and covers `bytes` at each call.
  template <class T>
  Pacer(const T* start, Index offset, Index bytes)
      : next_(reinterpret_cast<std::uintptr_t>(start) + offset * sizeof(T)),
        step_(divide_up(bytes, kRequests)) {}

  HWY_INLINE void request_next() {
    WARPFIT_UNROLLED
    for (Index i = 0; i < kRequests; ++i, next_ += step_) request(std::bit_cast<void*>(next_));
  }

  /// Passes over what that many calls would request.
  void skip(Index calls) { next_ += calls * kRequests * step_; }

 private:
  /// One for each 32 bytes of a vector, which allows the same pace at any width.
  static constexpr Index kRequests = divide_up(kLanes, 4);

  std::uintptr_t next_;
  Index step_;
};

template <class Values>
HWY_INLINE Vector widen(Values values) {
  if constexpr (std::is_same_v<Values, Vector>) {
    return values;
  } else {
    return hn::PromoteTo(kDoubles, values);
  }
}

/// A vector's worth of float32 or float64 values.
template <class T>
HWY_INLINE Vector load(const T* from) {
  return widen(hn::LoadU(hn::Rebind<T, Doubles>(), from));
}

/// Lane i is value(i).
template <class Value>
HWY_INLINE Vector gather(Value value) {
  decltype(value(0)) lanes[kLanes];
  WARPFIT_UNROLLED
  for (Index i = 0; i < kLanes; ++i) lanes[i] = value(i);
  return load(lanes);
}

/// `kRun` values from each of lines `first`, `first` + `kStep`, ..., as many as fill a vector.
template <Index kRun, Index kStep, class Tag, class Start>
HWY_INLINE hn::Vec<Tag> load_runs(Tag tag, Start line, Index first) {
  if constexpr (hn::MaxLanes(Tag()) <= kRun) {
    return hn::LoadU(tag, line(first));
  } else {
    constexpr hn::Half<Tag> kHalf;
    constexpr Index kLinesInHalf = hn::MaxLanes(kHalf) / kRun;
    return Combine(tag, load_runs<kRun, kStep>(kHalf, line, first + kLinesInHalf * kStep),
                   load_runs<kRun, kStep>(kHalf, line, first));
  }
}

/// Lane i of `first` is line(i)[0], and of `second`, line(i)[1].
template <class Start>
HWY_INLINE void load_transposed(Start line, Vector& first, Vector& second) {
#if HWY_TARGET == HWY_SCALAR
  first = load(line(0));
  second = load(line(0) + 1);
#else
  constexpr hn::Rebind<std::remove_cvref_t<decltype(*line(0))>, Doubles> kTag;
  const Vector even = widen(load_runs<2, 2>(kTag, line, 0));
  const Vector odd = widen(load_runs<2, 2>(kTag, line, 1));
  first = hn::InterleaveLower(kDoubles, even, odd);
  second = hn::InterleaveUpper(kDoubles, even, odd);
#endif
}

/// The count of columns that `load_columns` takes most cheaply.
constexpr Index kBestRun = kLanes == 8 ? 4 : 2;

/// A vector of rows from each of an even number of neighbouring columns of a row-major view.
template <Index kColumns, class T>
HWY_INLINE void load_columns(const T* corner, Index step, Vector* columns) {
  const auto line = [=](Index i) { return corner + i * step; };
#if HWY_TARGET == HWY_AVX3
  // Whole-vector shuffles are cheap here, and four columns at once halve the loads.
  if constexpr (kColumns == 4) {
    Vector rows[4];
    WARPFIT_UNROLLED
    for (Index i = 0; i < 4; ++i)
      rows[i] = widen(load_runs<4, 1>(hn::Rebind<T, Doubles>(), line, 2 * i));
    const Vector even[]{hn::ConcatEven(kDoubles, rows[1], rows[0]),
                        hn::ConcatEven(kDoubles, rows[3], rows[2])};
    const Vector odd[]{hn::ConcatOdd(kDoubles, rows[1], rows[0]),
                       hn::ConcatOdd(kDoubles, rows[3], rows[2])};
    columns[0] = hn::ConcatEven(kDoubles, even[1], even[0]);
    columns[1] = hn::ConcatEven(kDoubles, odd[1], odd[0]);
    columns[2] = hn::ConcatOdd(kDoubles, even[1], even[0]);
    columns[3] = hn::ConcatOdd(kDoubles, odd[1], odd[0]);
    return;
  }
#endif
  WARPFIT_UNROLLED
  for (Index j = 0; j < kColumns; j += 2) {
    load_transposed([=](Index i) { return line(i) + j; }, columns[j], columns[j + 1]);
  }
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
