#pragma once

#include "kernels/common/column_iterator.cuh"
#include "kernels/gram/mma_tiles.cuh"

namespace warpfit::cuda::block {

/// Brings a block's stages from global to shared memory. Warps take units in turn, each a run of
/// fragments of one group.
template <class T, class Shape>
class Stager {
 public:
  /// `data_group` gives the group of [Z 1] that each of the block's groups is.
  template <class DataGroup>
  __device__ __forceinline__ Stager(const DeviceData& data, const double* shifts, Index first_row,
                                    DataGroup data_group)
      : rows_(lane_rows(data, kUnitSteps)) {
    for_each_unit([&](int i, int group, int step) {
      cursors_[i] = ColumnIterator<T>(data, shifts, lane_column(data_group(group)),
                                      first_row + (step * kFragmentRows + rows_.first));
    });
  }

  /// Starts to read a whole stage, and moves on by `stride` rows.
  __device__ __forceinline__ void load(int stride) {
    for_each_unit([&](int i, int /*group*/, int /*step*/) {
#pragma unroll
      for (int s = 0; s < kUnitSteps; ++s) values_[i][s] = cursors_[i].read(s, rows_.step);
      cursors_[i].advance(stride);
    });
  }

  /// Centres what `load` has read. weigh(stage row, value, centred value) gives each entry.
  template <class Weigh>
  __device__ __forceinline__ void store(double* stage, Weigh weigh) const {
    for_each_unit([&](int i, int group, int step) {
#pragma unroll
      for (int s = 0; s < kUnitSteps; ++s) {
        stage[place(group, step + s)] = weigh(step * kFragmentRows + rows_.of_step(s),
                                              values_[i][s], cursors_[i].centre(values_[i][s]));
      }
    });
  }

  /// Reads and stores the last stage, of which only `row_count` rows exist.
  template <class Weigh>
  __device__ __forceinline__ void stage_rest(int row_count, double* stage, Weigh weigh) const {
    for_each_unit([&](int i, int group, int step) {
#pragma unroll 1
      for (int s = 0; s < kUnitSteps; ++s) {
        const int row = step * kFragmentRows + rows_.of_step(s);
        const T value = row < row_count ? cursors_[i].read(s, rows_.step) : 0;
        stage[place(group, step + s)] =
            row < row_count ? weigh(row, value, cursors_[i].centre(value)) : 0;
      }
    });
  }

 private:
  static constexpr int kUnitSteps = std::min(Shape::kSteps, 8);
  static constexpr int kUnits = Shape::kGroups * Shape::kSteps / kUnitSteps;
  static constexpr int kUnitsPerWarp = divide_up(kUnits, Shape::kWarps);
  static_assert(Shape::kSteps % kUnitSteps == 0);

  __device__ static int place(int group, int step) {
    return (step * Shape::kGroups + group) * kWarpSize + lane_index();
  }

  template <class Body>
  __device__ __forceinline__ static void for_each_unit(Body body) {
#pragma unroll
    for (int i = 0; i < kUnitsPerWarp; ++i) {
      const int unit = i * Shape::kWarps + warp_index();
      if ((i + 1) * Shape::kWarps <= kUnits || unit < kUnits) {
        const int layer = Shape::kSteps == kUnitSteps ? 0 : unit / Shape::kGroups;
        body(i, unit - layer * Shape::kGroups, layer * kUnitSteps);
      }
    }
  }

  LaneRows rows_;
  ColumnIterator<T> cursors_[kUnitsPerWarp];
  T values_[kUnitsPerWarp][kUnitSteps];
};

}  // namespace warpfit::cuda::block
