#pragma once

#include "backend/backend.hpp"
#include "cuda/gpu.hpp"

namespace warpfit::cuda {

/// Whether to solve a system of that order on cuSOLVER. The host solves a small one in less time
/// than cuSOLVER's launches take.
inline bool uses_cusolver(Index order, GpuKernel kernel) {
  constexpr Index kMinOrder = 256;
  return order >= kMinOrder || kernel == GpuKernel::cublas;
}

/// Backend::solve_cholesky on cuSOLVER.
class Cholesky {
 public:
  explicit Cholesky(const Gpu& gpu) : gpu_(gpu) {}

  bool solve(const LowerTriangle& a, std::span<double> right_sides);

  /// Solves with the factor of the last `solve`, for no more right-hand sides than that had.
  void solve_factored(std::span<double> right_sides);

 private:
  void enqueue_substitution(Index count);

  const Gpu& gpu_;
  Scratch system_{gpu_, Scratch::Kind::device};
  Scratch workspace_{gpu_, Scratch::Kind::device};
  Scratch info_{gpu_, Scratch::Kind::device};
  Scratch failed_pivot_{gpu_, Scratch::Kind::pinned};
  Solver solver_;
  LowerTriangle factor_;  // In `system_`, before the right-hand sides.
};

}  // namespace warpfit::cuda
