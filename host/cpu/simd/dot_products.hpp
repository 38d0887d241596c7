// Cross-products of few columns. A vector holds consecutive rows of one column, so no lane is
// wasted, however few columns there are.
//
// The columns form bands as wide as a tile. A band's diagonal tile reads the input, shifts it and
// leaves it in a small panel, where the tiles beside the diagonal find it. With weights, it also
// multiplies each row by its weight's root.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

/// A tile's sums and the columns that it reads must fit the registers: 32 with AVX-512, else 16.
constexpr Index kDotSide = kLanes == 8 ? 4 : 3;
constexpr Index kDotTileVectors = kDotSide * kDotSide + kDotSide;

/// The sums of a tile's first `kHeight` rows, in registers.
template <bool kDiagonal, Index kHeight>
struct DotTile {
  Vector sums[kDotTileVectors];

  HWY_INLINE DotTile() {
    WARPFIT_UNROLLED
    for (Index k = 0; k < kDotTileVectors; ++k) sums[k] = hn::Zero(kDoubles);
  }

  HWY_INLINE void add_row(Index i, Vector a, const Vector (&b)[kDotSide]) {
    WARPFIT_UNROLLED
    for (Index j = 0; j < (kDiagonal ? i + 1 : kDotSide); ++j) {
      sums[i * kDotSide + j] = hn::MulAdd(a, b[j], sums[i * kDotSide + j]);
    }
  }

  HWY_INLINE Vector& column_sum(Index i) { return sums[kDotSide * kDotSide + i]; }

  HWY_INLINE void add_to(double* tile) const {
    WARPFIT_UNROLLED
    for (Index k = 0; k < kDotTileVectors; ++k) {
      const bool product = k < kDotSide * kDotSide;
      if ((product ? k / kDotSide : k % kDotSide) >= kHeight) continue;
      if (kDiagonal ? !product || k % kDotSide <= k / kDotSide : product) {
        store(load(tile + k * kLanes) + sums[k], tile + k * kLanes);
      }
    }
  }
};

template <class T>
struct Band {
  const T* start[kDotSide];
  Index step[kDotSide];
  double shift[kDotSide];
};

/// A band's form says how to read it. From 0 up, it is how many of its columns are neighbours in a
/// row-major view, with the rest contiguous. These two suit any band:
constexpr Index kAnySteps = -1;
constexpr Index kLastRows = -2;  ///< Less than a vector of rows, padded with the shift.

/// Contiguous columns are requested `ahead` rows early.
template <class T, Index kForm, Index kWidth>
HWY_INLINE void load_band(const Band<T>& band, Index row, Index end, Index ahead,
                          Vector (&values)[kDotSide]) {
  constexpr Index kPaired = std::max<Index>(kForm, 0) / 2 * 2;
  load_columns<kPaired>(band.start[0] + row * band.step[0], band.step[0], values);
  WARPFIT_UNROLLED
  for (Index j = kPaired; j < kWidth; ++j) {
    const auto value = [&](Index i) { return band.start[j][(row + i) * band.step[j]]; };
    if constexpr (kForm == kLastRows) {
      const T shift = static_cast<T>(band.shift[j]);
      values[j] = gather([&](Index i) { return row + i < end ? value(i) : shift; });
    } else if constexpr (kForm == kAnySteps) {
      values[j] = gather(value);
    } else if (kForm % 2 == 1 && j == kPaired) {
      values[j] = gather([&](Index i) { return band.start[0][(row + i) * band.step[0] + j]; });
    } else {
      Pacer(band.start[j], row + ahead, kLanes * sizeof(T)).request_next();
      values[j] = load(band.start[j] + row);
    }
  }
}

/// `roots` is null without weights.
template <class T, Index kForm, Index kWidth = kDotSide>
void add_diagonal_tile(const Band<T>& source, Range rows, Index ahead, const double* roots,
                       double* out, Index stride, double* sums, Pacer pacer) {
  const Band<T> band = source;  // A copy, which no store can alias.
  DotTile<true, kWidth> tile;
  const auto add_rows = [&](auto weighted) HWY_ATTR {
    for (Index row = rows.first; row < rows.end(); row += kLanes, out += kLanes) {
      pacer.request_next();
      Vector values[kDotSide] = {};
      load_band<T, kForm, kWidth>(band, row, rows.end(), ahead, values);
      const Vector root = weighted ? load(roots + (row - rows.first)) : broadcast(1);
      WARPFIT_UNROLLED
      for (Index i = 0; i < kWidth; ++i) {
        values[i] -= broadcast(band.shift[i]);
        if (weighted) values[i] *= root;
        store(values[i], out + i * stride);
        tile.add_row(i, values[i], values);
        Vector& sum = tile.column_sum(i);
        sum = weighted ? hn::MulAdd(values[i], root, sum) : sum + values[i];
      }
    }
  };
  roots == nullptr ? add_rows(std::false_type()) : add_rows(std::true_type());
  tile.add_to(sums);
}

/// Writes whole vectors of `weight_root`s, and adds their squares to the vector at `total`.
template <class T>
void take_row_roots(const InputView& view, Range rows, Index ahead, double* roots, double* total) {
  const Index step = row_step(view);
  const T* weights = column_start<const T>(view, 0) + rows.first * step;
  Pacer pacer(weights, ahead * step, kLanes * sizeof(T));
  Vector sum = hn::Zero(kDoubles);
  for (Index row = 0; row < rows.count; row += kLanes) {
    pacer.request_next();
    const auto one = [&](Index i) { return row + i < rows.count ? weights[(row + i) * step] : 0; };
    const Vector weight = step == 1 && rows.count >= kLanes ? load(weights + row) : gather(one);
    const Vector root = hn::IfThenElseZero(weight > hn::Zero(kDoubles), hn::Sqrt(weight));
    store(root, roots + row);
    sum = hn::MulAdd(root, root, sum);
  }
  store(load(total) + sum, total);
}

template <Index kHeight>
HWY_INLINE void add_side_tile(const double* left, const double* right, Index stride, Index rows,
                              double* sums, Pacer pacer) {
  DotTile<false, kHeight> tile;
  for (Index row = 0; row < rows; row += kLanes) {
    pacer.request_next();
    Vector b[kDotSide];
    WARPFIT_UNROLLED
    for (Index j = 0; j < kDotSide; ++j) b[j] = load(right + j * stride + row);
    WARPFIT_UNROLLED
    for (Index i = 0; i < kHeight; ++i) tile.add_row(i, load(left + i * stride + row), b);
  }
  tile.add_to(sums);
}

/// The columns from `first` on. The last column stands in for those past it.
template <class T>
Band<T> band_at(const Dataset& data, const double* shift, Index first) {
  Band<T> band;
  WARPFIT_UNROLLED
  for (Index j = 0; j < kDotSide; ++j) {
    const Index column = std::min(first + j, data.columns() - 1);
    band.start[j] = data.column_start<T>(column);
    band.step[j] = data.row_step(column);
    band.shift[j] = shift[column];
  }
  return band;
}

template <class T>
auto diagonal_tile_for(const Band<T>& band) {
  Index neighbours = 0;
  while (neighbours < kDotSide && band.step[neighbours] != 1 &&
         band.step[neighbours] == band.step[0] &&
         band.start[neighbours] == band.start[0] + neighbours) {
    ++neighbours;
  }
  const bool rest_contiguous =
      std::count(band.step + neighbours, band.step + kDotSide, 1) == kDotSide - neighbours;
  constexpr std::array kTiles{add_diagonal_tile<T, 0>, add_diagonal_tile<T, 1>,
                              add_diagonal_tile<T, 2>, add_diagonal_tile<T, 3>,
                              add_diagonal_tile<T, kDotSide>};
  return rest_contiguous ? kTiles[neighbours] : add_diagonal_tile<T, kAnySteps>;
}

template <class T>
void sum_bands(const Dataset& data, Range rows, const double* shift, const Panel panel,
               double* tiles) {
  const Index band_count = panel.columns / kDotSide;
  Band<T> bands[kMaxDotColumns / kDotSide];
  decltype(diagonal_tile_for(bands[0])) diagonal_tiles[kMaxDotColumns / kDotSide];
  for (Index i = 0; i < band_count; ++i) {
    bands[i] = band_at<T>(data, shift, i * kDotSide);
    diagonal_tiles[i] = diagonal_tile_for(bands[i]);
  }
  // A target often has the last band to itself.
  const bool ends_alone = data.columns() % kDotSide == 1 && bands[band_count - 1].step[0] == 1;
  if (ends_alone) diagonal_tiles[band_count - 1] = add_diagonal_tile<T, 0, 1>;
  // The tiles share the requests for a row-major x. Otherwise each side tile requests one column,
  // and the diagonal tiles, which request their own, make up the rest.
  const Index step = bands[0].step[0];
  const bool by_rows = step > 1;
  const Index vector_bytes = kLanes * Index{sizeof(T)};
  const Index pace = divide_up(std::min(step, data.x.cols + kLineValues) * vector_bytes,
                               packed_index(band_count, 0));
  // Short rows pass quickly, so more of them must be on their way.
  constexpr Index kBytesAhead = 16 << 10;
  const Index ahead =
      by_rows ? std::max(panel.rows, kBytesAhead / (step * Index{sizeof(T)})) : panel.rows;
  double* roots = data.weighted() ? panel.strip(panel.columns) : nullptr;

  for (Range part{rows.first, 0}; part.end() < rows.end();) {
    part = rows.take(part.end(), panel.rows);
    const bool last_rows = part.count < kLanes;
    if (!last_rows) part.count -= part.count % kLanes;
    const Index vectors = part.count / kLanes;
    Pacer pacer(bands[0].start[0], (part.first + ahead) * step, pace);
    const auto tile = [&](Index i, Index j) {
      return tiles + packed_index(i, j) * kDotTileVectors * kLanes;
    };
    if (roots != nullptr) take_row_roots<T>(data.weights, part, ahead, roots, tile(band_count, 0));
    for (Index i = 0; i < band_count; ++i, pacer.skip(vectors)) {
      const auto add_diagonal = last_rows ? add_diagonal_tile<T, kLastRows> : diagonal_tiles[i];
      add_diagonal(bands[i], part, ahead, roots, panel.strip(i * kDotSide), panel.stride,
                   tile(i, i), pacer);
    }
    for (Index i = 1, turn = 0; i < band_count; ++i) {
      for (Index j = 0; j < i; ++j, ++turn, pacer.skip(vectors)) {
        if (!by_rows) {
          const Index column = std::min(turn, panel.columns - 1);
          pacer = {bands[column / kDotSide].start[column % kDotSide], part.end() + ahead,
                   vector_bytes};
        }
        const auto add_side = [&]<Index kHeight>(Size<kHeight>) HWY_ATTR {
          add_side_tile<kHeight>(panel.strip(i * kDotSide), panel.strip(j * kDotSide), panel.stride,
                                 part.count, tile(i, j), pacer);
        };
        ends_alone&& i == band_count - 1 ? add_side(Size<1>()) : add_side(Size<kDotSide>());
      }
    }
  }
}

void add_dot_products(const Dataset& data, Range rows, const double* shift, const Panel& panel,
                      double* tiles) {
  with_scalar(data.x.type, [&]<class T>(T) { sum_bands<T>(data, rows, shift, panel, tiles); });
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
