// The cross-products of Float32Panels. A tile of the result stays in registers down the rows.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

/// A full tile is 8 x 48 with AVX-512 and 4 x 24 with AVX2.
constexpr Index kTileHeight = std::max<Index>(kFloatLanes / 2, 1);
constexpr Index kTileWidth = 3;

/// sums += left' right, for `kHeight` columns of a strip of `left` and `kWidth` strips of `right`.
template <Index kHeight, Index kWidth>
HWY_NOINLINE void add_float32_tile(const float* left, const float* right, Index right_stride,
                                   Index row_count, float* sums, Index sums_stride,
                                   Lines prefetch_lines) {
  Tile<float, kHeight, kWidth> tile;
  WARPFIT_UNROLLED
  for (Index i = 0; i < kHeight; ++i) {
    WARPFIT_UNROLLED
    for (Index j = 0; j < kWidth; ++j) __builtin_prefetch(sums + i * sums_stride + j * kFloatLanes);
  }
  const auto add_row = [&](Index row) HWY_ATTR {
    const Index offset = row * kFloatLanes;
    tile.add_outer_product([&](Index i) { return left[offset + i]; },
                           [&](Index j) { return right + j * right_stride + offset; });
  };
  Index row = 0;
  for (; row < std::ssize(prefetch_lines); ++row) {
    request(prefetch_lines[row]);
    add_row(row);
  }
#pragma GCC unroll 2
  for (; row < row_count; ++row) add_row(row);
  WARPFIT_UNROLLED
  for (Index i = 0; i < kHeight; ++i) {
    WARPFIT_UNROLLED
    for (Index j = 0; j < kWidth; ++j) {
      float* out = sums + i * sums_stride + j * kFloatLanes;
      hn::StoreU(tile.sums[i][j] + hn::LoadU(kFloats, out), kFloats, out);
    }
  }
}

/// A tile's strips of `right` stay in the first-level cache while those of `left` stream past.
void add_float32_products(const Float32Panel& left, const Float32Panel& right, float* sums,
                          Index sums_stride, Lines prefetch_lines) {
  const bool is_triangle = left.values == right.values;
  const Index right_strips = divide_up(right.columns, kFloatLanes);
  const Index tile_count =
      left.columns / kTileHeight * right_strips / kTileWidth / (is_triangle ? 2 : 1);
  const Index lines_per_tile =
      std::min(divide_up(std::ssize(prefetch_lines), tile_count + 1), left.rows);
  for (Index j = 0; j < right_strips; j += kTileWidth) {
    for (Index i = is_triangle ? j * kFloatLanes : 0; i < left.columns;) {
      const Lines lines =
          prefetch_lines.first(std::min(lines_per_tile, std::ssize(prefetch_lines)));
      prefetch_lines = prefetch_lines.subspan(lines.size());
      const auto add_tile = [&](auto height, auto width) HWY_ATTR {
        add_float32_tile<height(), width()>(
            left.strip(i / kFloatLanes) + i % kFloatLanes, right.strip(j), right.stride, left.rows,
            sums + i * sums_stride + j * kFloatLanes, sums_stride, lines);
        i += height();
      };
      constexpr Index kShortHeight = std::max<Index>(kTileHeight / 2, 1);
      const Index width = (is_triangle ? i / kFloatLanes + 1 : right_strips) - j;
      if (width == 1) {
        // A taller tile has enough independent sums to hide the latency of an FMA.
        add_tile(Size<kFloatLanes>(), Size<1>());
      } else if (width == 2) {
        add_tile(Size<kTileHeight>(), Size<2>());
      } else if (left.columns - i <= kShortHeight) {
        add_tile(Size<kShortHeight>(), Size<kTileWidth>());
      } else {
        add_tile(Size<kTileHeight>(), Size<kTileWidth>());
      }
    }
  }
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
