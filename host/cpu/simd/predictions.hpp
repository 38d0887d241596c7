// A linear model, read straight from its input. Each lane is one row, so a prediction is the same
// sum, in the same order, in every layout and at every position.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

constexpr Index kPredictionRows = 8 * kLanes;

/// The running predictions of `kVectors` vectors of rows, in registers.
template <Index kVectors>
struct Predictions {
  Vector sums[kVectors];

  HWY_INLINE Predictions(const double* intercept, const double* from) {
    WARPFIT_UNROLLED
    for (Index k = 0; k < kVectors; ++k) {
      sums[k] = intercept == nullptr ? load(from + k * kLanes) : broadcast(*intercept);
    }
  }

  HWY_INLINE void add(Index k, Vector values, double coefficient) {
    sums[k] = hn::MulAdd(values, broadcast(coefficient), sums[k]);
  }

  HWY_INLINE void write(double* to) const {
    WARPFIT_UNROLLED
    for (Index k = 0; k < kVectors; ++k) store(sums[k], to + k * kLanes);
  }
};

template <class T>
void predict_by_columns(const InputView x, const Region region, const double* coefficients,
                        const double* intercept, double* sums) {
  constexpr Index kVectors = kPredictionRows / kLanes;
  constexpr Index kColumnBytesAhead = 1024;
  for (Index row = 0; row < region.rows.count; row += kPredictionRows) {
    Predictions<kVectors> predictions(intercept, sums + row);
    for (Index j = 0; j < region.columns.count; ++j) {
      const T* column =
          column_start<const T>(x, region.columns.first + j) + region.rows.first + row;
      WARPFIT_UNROLLED
      for (Index i = 0; i < kPredictionRows; i += kLineBytes / sizeof(T)) {
        request_soon(column, i + kColumnBytesAhead / sizeof(T));
      }
      WARPFIT_UNROLLED
      for (Index k = 0; k < kVectors; ++k) {
        predictions.add(k, load(column + k * kLanes), coefficients[j]);
      }
    }
    predictions.write(sums + row);
  }
}

template <class T>
void predict_by_rows(const InputView x, const Region region, const double* coefficients,
                     const double* intercept, double* sums) {
  constexpr Index kVectors = kLanes == 8 ? 2 : 4;
  constexpr Index kValuesAhead = 4096 / sizeof(T);
  constexpr Index kRows = kVectors * kLanes;
  const Index step = x.stride;
  const Index columns = region.columns.count;
  // The processor cannot foresee this order of reading, so later rows are requested in sequence.
  const Index ahead = round_up(divide_up(kValuesAhead, std::max<Index>(step, 1)), kRows) * step;
  const Index pace = divide_up(std::min(step, columns + kLineValues) * kLanes * Index{sizeof(T)},
                               std::max<Index>(columns / 2, 1));
  for (Index row = 0; row < region.rows.count; row += kRows) {
    const T* corner =
        column_start<const T>(x, region.columns.first) + (region.rows.first + row) * step;
    Pacer pacer(corner, ahead, pace);
    Predictions<kVectors> predictions(intercept, sums + row);
    Index j = 0;
    const auto add_columns = [&]<Index kCount>(Size<kCount>) HWY_ATTR {
      for (; j + kCount <= columns; j += kCount) {
        WARPFIT_UNROLLED
        for (Index k = 0; k < kVectors; ++k) {
          Vector values[kCount];
          load_columns<kCount>(corner + k * kLanes * step + j, step, values);
          WARPFIT_UNROLLED
          for (Index i = 0; i < kCount; ++i) {
            if (i % 2 == 0) pacer.request_next();
            predictions.add(k, values[i], coefficients[j + i]);
          }
        }
      }
    };
    if constexpr (kBestRun > 2) add_columns(Size<kBestRun>());
    add_columns(Size<2>());
    if (j < columns) {
      WARPFIT_UNROLLED
      for (Index k = 0; k < kVectors; ++k) {
        const auto value = [&](Index i) { return corner[(k * kLanes + i) * step + j]; };
        predictions.add(k, gather(value), coefficients[j]);
      }
    }
    predictions.write(sums + row);
  }
}

void add_predictions(const InputView& x, const Region& region, const double* coefficients,
                     const double* intercept, double* sums) {
  with_scalar(x.type, [&]<class T>(T) {
    (row_step(x) == 1 ? predict_by_columns<T> : predict_by_rows<T>)(x, region, coefficients,
                                                                    intercept, sums);
  });
}

void write_values(const double* values, Index count, ScalarType type, void* to, Index step) {
  with_scalar(type, [&]<class T>(T) HWY_ATTR {
    T* out = static_cast<T*>(to);
    if (step == 1) {
      for (Index i = 0; i < count; ++i) out[i] = static_cast<T>(values[i]);
    } else {
      for (Index i = 0; i < count; ++i) out[i * step] = static_cast<T>(values[i]);
    }
  });
}

double squared_distance(const double* a, const double* b, const double* weights, Index count,
                        double scale) {
  Vector sum = hn::Zero(kDoubles);
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Vector difference = (load(a + i) - load(b + i)) * broadcast(scale);
    sum += (weights == nullptr ? difference : load(weights + i) * difference) * difference;
  }
  double total = hn::GetLane(hn::SumOfLanes(kDoubles, sum));
  for (; i < count; ++i) {
    const double difference = (a[i] - b[i]) * scale;
    total += (weights == nullptr ? difference : weights[i] * difference) * difference;
  }
  return total;
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
