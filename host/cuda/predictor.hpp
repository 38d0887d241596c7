#pragma once

#include "backend/backend.hpp"
#include "cuda/chunk_uploader.hpp"
#include "kernels/rows/predict.hpp"

namespace warpfit::cuda {

/// Applies linear models; see Backend.
class Predictor {
 public:
  Predictor(const Gpu& gpu, ArgumentArena& arguments, ChunkUploader& uploader)
      : gpu_(gpu), arguments_(arguments), uploader_(uploader) {}

  void predict(const LinearModel& model, const InputView& x, const OutputView& out);
  std::vector<double> squared_errors(const LinearModel& model, const Dataset& data,
                                     std::span<const double> scale);

 private:
  DeviceModel send(const LinearModel& model, std::span<const double> error_scales = {});

  const Gpu& gpu_;
  ArgumentArena& arguments_;
  ChunkUploader& uploader_;
  Scratch partials_{gpu_, Scratch::Kind::pinned};
};

}  // namespace warpfit::cuda
