#pragma once

#include "backend/backend.hpp"
#include "cuda/chunk_uploader.hpp"

namespace warpfit::cuda {

/// The passes that look at the data without multiplying it; see Backend for each.
class Scans {
 public:
  Scans(const Gpu& gpu, ArgumentArena& arguments, ChunkUploader& uploader)
      : gpu_(gpu), arguments_(arguments), uploader_(uploader) {}

  std::vector<ColumnScan> scan_columns(const Dataset& data);
  WeightScan scan_weights(const Dataset& data);

  /// A scan of the weights in steps, so that it can share another pass's wait. `finish` follows
  /// that wait. See kernels/rows/column_passes.hpp for the arguments.
  void start_weight_scan();
  void add_to_weight_scan(const DeviceData& rows, Index first_row, RowMask dropped,
                          double* sqrt_weights = nullptr);
  WeightScan finish_weight_scan() const;

  /// A mask of `row_count` zeros, which lasts until the next mask is made.
  RowMask make_empty_mask(Index row_count);
  /// The mask of those of some `rows` of the data that are dropped.
  RowMask mark_dropped(const Dataset& data, const DeviceData& rows);

 private:
  const Gpu& gpu_;
  ArgumentArena& arguments_;
  ChunkUploader& uploader_;
  Scratch marks_{gpu_, Scratch::Kind::device};
  Scratch weight_scans_{gpu_, Scratch::Kind::pinned};
  std::span<WeightScan> partial_scans_;
};

}  // namespace warpfit::cuda
