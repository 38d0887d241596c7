// From a view of any layout and type to a Float32Panel.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

using Floats = hn::ScalableTag<float>;
using FloatVector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr Index kFloatLanes = hn::MaxLanes(kFloats);

/// Joins the vectors of T that `get_part(tag, first lane)` returns into one of float32.
template <class T, class GetPart>
HWY_INLINE FloatVector narrow_to_float32(GetPart get_part) {
  if constexpr (std::is_same_v<T, float>) {
    return get_part(kFloats, 0);
  } else {
    constexpr hn::Rebind<float, Doubles> kHalf;
    const auto lower = hn::DemoteTo(kHalf, get_part(kDoubles, 0));
#if HWY_TARGET == HWY_SCALAR
    return lower;
#else
    return hn::Combine(kFloats, hn::DemoteTo(kHalf, get_part(kDoubles, kLanes)), lower);
#endif
  }
}

template <class T>
void pack_row_major(const T* start, Index row_stride, const Region& region, const T* shifts,
                    const T* scales, const float* root_weights, const Float32Panel panel) {
  // Several rows at a time fill whole cache lines of each strip.
  constexpr Index kGroupRows = 8;
  const Index column_count = region.columns.count;
  for (Index first = 0; first < panel.rows; first += kGroupRows) {
    const Index end = std::min(first + kGroupRows, panel.rows);
    for (Index j = 0; j < column_count; j += kFloatLanes) {
      float* strip = panel.strip(j / kFloatLanes);
#pragma GCC unroll 4
      for (Index row = first; row < end; ++row) {
        const FloatVector scaled = narrow_to_float32<T>([&](auto tag, Index lane) HWY_ATTR {
          const Index column = j + lane;
          return (hn::LoadU(tag, start + row * row_stride + column) -
                  hn::LoadU(tag, shifts + column)) *
                 hn::LoadU(tag, scales + column);
        });
        hn::StoreU(scaled * hn::Set(kFloats, root_weights[row]), kFloats,
                   strip + row * kFloatLanes);
      }
    }
  }
}

/// Writes a strip from kFloatLanes columns of kFloat32PanelRows values. Returns the rows written.
HWY_INLINE Index transpose_to_strip([[maybe_unused]] const float* columns,
                                    [[maybe_unused]] Index row_count,
                                    [[maybe_unused]] float* strip) {
  Index row = 0;
#if HWY_TARGET != HWY_SCALAR
  // A 4 x 4 transposition within each 128-bit block.
  for (; row + 4 <= row_count; row += 4) {
    const auto load_blocks = [&](Index first) HWY_ATTR {
      return load_runs<4, 4>(
          kFloats, [&](Index j) { return columns + j * kFloat32PanelRows + row; }, first);
    };
    const FloatVector blocks[]{load_blocks(0), load_blocks(1), load_blocks(2), load_blocks(3)};
    const auto store_rows = [&](FloatVector even, FloatVector odd, Index first) HWY_ATTR {
      float* out = strip + first * kFloatLanes;
      hn::StoreU(hn::InterleaveLower(kFloats, even, odd), kFloats, out);
      hn::StoreU(hn::InterleaveUpper(kFloats, even, odd), kFloats, out + kFloatLanes);
    };
    store_rows(hn::InterleaveLower(kFloats, blocks[0], blocks[2]),
               hn::InterleaveLower(kFloats, blocks[1], blocks[3]), row);
    store_rows(hn::InterleaveUpper(kFloats, blocks[0], blocks[2]),
               hn::InterleaveUpper(kFloats, blocks[1], blocks[3]), row + 2);
  }
#endif
  return row;
}

template <class T>
void pack_columns(const InputView& x, const Region& region, const T* shifts, const T* scales,
                  const float* root_weights, const Float32Panel panel) {
  HWY_ALIGN float columns[kFloatLanes * kFloat32PanelRows];
  for (Index first = 0; first < region.columns.count; first += kFloatLanes) {
    for (Index j = 0; j < kFloatLanes; ++j) {
      const T* source =
          column_start<const T>(x, region.columns.first + first + j) + region.rows.first;
      const T shift = shifts[first + j];
      const T scale = scales[first + j];
      float* column = columns + j * kFloat32PanelRows;
      Index row = 0;
#pragma GCC unroll 4
      for (; row + kFloatLanes <= panel.rows; row += kFloatLanes) {
        const FloatVector scaled = narrow_to_float32<T>([&](auto tag, Index lane) HWY_ATTR {
          return (hn::LoadU(tag, source + row + lane) - hn::Set(tag, shift)) * hn::Set(tag, scale);
        });
        hn::Store(scaled * hn::LoadU(kFloats, root_weights + row), kFloats, column + row);
      }
      for (; row < panel.rows; ++row) {
        column[row] = static_cast<float>((source[row] - shift) * scale) * root_weights[row];
      }
    }
    float* strip = panel.strip(first / kFloatLanes);
    for (Index row = transpose_to_strip(columns, panel.rows, strip); row < panel.rows; ++row) {
      for (Index j = 0; j < kFloatLanes; ++j) {
        strip[row * kFloatLanes + j] = columns[j * kFloat32PanelRows + row];
      }
    }
  }
}

template <class T>
void pack_float32_from(const InputView& x, const Region& region, const PackScaling& scaling,
                       const Float32Panel& panel) {
  const auto* shifts = static_cast<const T*>(scaling.shifts);
  const auto* scales = static_cast<const T*>(scaling.scales);
  if (x.layout == Layout::row_major) {
    pack_row_major(column_start<const T>(x, region.columns.first) + region.rows.first * x.stride,
                   x.stride, region, shifts, scales, scaling.root_weights, panel);
  } else {
    pack_columns(x, region, shifts, scales, scaling.root_weights, panel);
  }
}

void pack_float32(const InputView& x, const Region& region, const PackScaling& scaling,
                  const Float32Panel& panel) {
  (x.type == ScalarType::float32 ? pack_float32_from<float>
                                 : pack_float32_from<double>)(x, region, scaling, panel);
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
