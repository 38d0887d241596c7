#pragma once

#include "cuda/device_context.hpp"
#include "cuda/scans.hpp"

namespace warpfit::cuda {

/// Whether a context with that option sums in float64 on tensor cores. Throws InvalidArgument if it
/// asks for tensor cores that are absent.
bool uses_tensor_cores(const Gpu& gpu, GpuKernel kernel);

/// The passes that sum products; see Backend for each. Kernels read the data in place, but for
/// cuBLAS, double-double sums and powers that the fused kernel cannot take, which read tiles.
class GramOperations {
 public:
  GramOperations(DeviceContext& device_context, Scans& scans);

  ShiftedGram compute_gram(const Dataset& data);
  std::vector<DoubleDouble> compute_gram_double_double(const Dataset& data,
                                                       const TermScaling& scaling);
  std::vector<DoubleDouble> residual_sums(const Dataset& data, const TermScaling& scaling,
                                          std::span<const DoubleDouble> combinations,
                                          ResidualSums requested);

 private:
  struct Slice {
    DeviceData data;
    Index first_row;
    ChunkPosition position;
  };

  template <class Use>
  void for_each_slice(const Dataset& data, Index max_rows, Use use);
  template <class Value, class Use>
  void for_each_tile(const Dataset& data, const TermScaling& scaling, const double* shifts,
                     Index max_rows, Use use);
  const double* pick_shifts(const Dataset& data, std::span<double> host_shifts);
  void sum_columns(const Dataset& data, const double* shifts, double* result);
  void sum_fused_terms(const Dataset& data, const double* shifts, double* result);
  void sum_tiles(const Dataset& data, const double* shifts, bool uses_cublas, double* result);
  int get_max_narrow_columns() const {
    return uses_tensor_cores_ ? kMaxWarpColumns : kMaxPerThreadColumns;
  }
  bool takes_weights(const DeviceData& rows) const;
  void accumulate(const DeviceData& rows, const double* shifts, SqrtWeights sqrt_weights,
                  ChunkPosition position, double* result);
  void accumulate_with_cublas(const TermTile<double>& tile, ChunkPosition position, double* result);

  const Gpu& gpu_;
  ArgumentArena& arguments_;
  ChunkUploader& uploader_;
  PartialSums& partial_sums_;
  Scans& scans_;
  bool forces_cublas_;
  bool uses_tensor_cores_;
  Scratch shifts_{gpu_, Scratch::Kind::device};
  Scratch tile_{gpu_, Scratch::Kind::device};  // Or the weights' square roots.
  Scratch gram_result_{gpu_, Scratch::Kind::pinned};
  Scratch residual_result_{gpu_, Scratch::Kind::pinned};
  Blas blas_;
};

}  // namespace warpfit::cuda
