// A layer's matrix products. A strip of `right`, two vectors wide, stays in the first-level cache
// while the rows of `left` go by, six at a time.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

constexpr Index kTallestTile = 6;
/// The rows of a strip: at most 16 KB.
constexpr Index kStripDepth = std::min<Index>(1024 / kLanes, 256);

/// A product of `kHeight` rows and `kVectors` vectors, whose `right` is not transposed.
template <Index kHeight, Index kVectors, class T>
HWY_INLINE void multiply_tile(const Product<T>& strip, Index first_row) {
  const Index row_step = strip.left.row_step();
  const Index depth_step = strip.left.column_step();
  const Index right_stride = strip.right.stride;
  const Index out_stride = strip.out_stride;
  const bool add = strip.add;
  const T* left = strip.left.values + first_row * row_step;
  const T* right = strip.right.values;
  T* out = strip.out + first_row * out_stride;
  WARPFIT_UNROLLED
  for (Index i = 0; i < kHeight; ++i) __builtin_prefetch(out + i * out_stride + kLanesOf<T>);

  Tile<T, kHeight, kVectors> tile;
  for (Index k = strip.depth; k > 0; --k, left += depth_step, right += right_stride) {
    tile.add_outer_product([=](Index i) { return left[i * row_step]; },
                           [=](Index j) { return right + j * kLanesOf<T>; });
  }
  WARPFIT_UNROLLED
  for (Index i = 0; i < kHeight; ++i) {
    WARPFIT_UNROLLED
    for (Index j = 0; j < kVectors; ++j) {
      T* to = out + i * out_stride + j * kLanesOf<T>;
      hn::StoreU(add ? tile.sums[i][j] + hn::LoadU(kTag<T>, to) : tile.sums[i][j], kTag<T>, to);
    }
  }
}

/// Tiles of the greatest height, and then one or two that share the rest: a low tile has too few
/// sums to hide their latency.
template <Index kVectors, class T>
HWY_NOINLINE HWY_FLATTEN void multiply_strip(const Product<T>& strip) {
  for (Index row = 0; row < strip.rows;) {
    const Index rest = strip.rows - row;
    const Index height = rest <= kTallestTile ? rest : std::min(rest / 2, kTallestTile);
    with_constant<6, 5, 4, 3, 2, 1>(
        height, [&](auto constant) HWY_ATTR { multiply_tile<constant(), kVectors>(strip, row); });
    row += height;
  }
}

/// Row k of `to` gets value k of each of a vector's worth of lines.
template <class T>
HWY_INLINE void transpose_lines(const T* const* lines, Index depth, T* to, Index to_stride) {
  for (Index k = 0; k < depth; k += kSide<T>) {
    Squares<T> squares;
    WARPFIT_UNROLLED
    for (Index i = 0; i < kSide<T>; ++i) squares.rows[i] = load_blocks(kTag<T>, lines + i, k);
    squares.transpose();
    WARPFIT_UNROLLED
    for (Index i = 0; i < kSide<T>; ++i) {
      hn::StoreU(squares.rows[i], kTag<T>, to + (k + i) * to_stride);
    }
  }
}

/// Copies a strip's `right` to `to`, as dense rows of two vectors.
template <class T>
Operand<T> pack_strip(const Product<T>& strip, T* to) {
  constexpr Index kWidth = 2 * kLanesOf<T>;
  static constexpr T kZeros[kStripDepth] = {};
  const auto [from, stride, transposed] = strip.right;
  const Index depth = strip.depth;
  if (transposed) {
    for (Index j = 0; j < strip.columns; j += kLanesOf<T>) {
      const T* lines[kLanesOf<T>];
      for (Index i = 0; i < kLanesOf<T>; ++i) {
        lines[i] = j + i < strip.columns ? from + (j + i) * stride : kZeros;
      }
      transpose_lines(lines, depth, to + j, kWidth);
    }
  } else {
    const Index second = strip.columns > kLanesOf<T> ? kLanesOf<T> : 0;
    for (Index k = 0; k < depth; ++k) {
      hn::StoreU(hn::LoadU(kTag<T>, from + k * stride), kTag<T>, to + k * kWidth);
      hn::StoreU(hn::LoadU(kTag<T>, from + k * stride + second), kTag<T>, to + k * kWidth + second);
    }
  }
  return {to, kWidth};
}

template <class T>
void multiply(const Product<T>& product) {
  constexpr Index kWidth = 2 * kLanesOf<T>;
  constexpr Index kLongRowBytes = 512;
  HWY_ALIGN T packed[kStripDepth * kWidth];
  // A strip of long rows is spread over many pages, so it is copied if several tiles will read it.
  const bool packs =
      product.right.transposed ||
      (product.right.stride * Index{sizeof(T)} > kLongRowBytes && product.rows > 2 * kTallestTile);
  const Index max_depth =
      product.depth <= kStripDepth
          ? kStripDepth
          : round_up(divide_up(product.depth, divide_up(product.depth, kStripDepth)), 4);

  Product<T> strip = product;
  for (Index k = 0; k < product.depth; k += max_depth, strip.add = true) {
    strip.depth = std::min(max_depth, product.depth - k);
    strip.left = product.left.from(0, k);
    for (Index j = 0; j < product.columns; j += kWidth) {
      strip.columns = std::min(kWidth, product.columns - j);
      strip.right = product.right.from(k, j);
      if (packs) strip.right = pack_strip(strip, packed);
      strip.out = product.out + j;
      strip.columns > kLanesOf<T> ? multiply_strip<2>(strip) : multiply_strip<1>(strip);
    }
  }
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
