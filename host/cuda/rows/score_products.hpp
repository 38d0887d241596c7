#pragma once

#include "backend/row_passes.hpp"
#include "cuda/device_context.hpp"

namespace warpfit::cuda {

/// The fused pass for the meat of a sandwich covariance.
class ScoreProducts {
 public:
  explicit ScoreProducts(DeviceContext& device_context) : device_context_(device_context) {}

  /// See RowPasses::sum_score_products.
  std::optional<Meat> compute(const RowTransform& transform, const Dataset& data,
                              const ScoreRanges& ranges);

 private:
  const Index* upload_rows(const ScoreRanges& ranges);

  DeviceContext& device_context_;
  std::vector<Index> marked_rows_;  // It must outlast its upload, even in a call that fails.
  Scratch numbers_{device_context_.gpu, Scratch::Kind::device};
  Scratch rows_{device_context_.gpu, Scratch::Kind::device};
  Scratch products_{device_context_.gpu, Scratch::Kind::pinned};
  Scratch totals_{device_context_.gpu, Scratch::Kind::pinned};
};

}  // namespace warpfit::cuda
