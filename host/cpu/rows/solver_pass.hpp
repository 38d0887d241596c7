#pragma once

#include "backend/row_passes.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// Runs the passes of the iterative fits, and keeps their totals. See RowPasses for each call.
class SolverPasses {
 public:
  explicit SolverPasses(CpuContext& cpu_context) : cpu_context_(cpu_context) {}

  void run(const SolverWorkspace& workspace, SolverPass pass, std::span<const double> vectors);
  double* get_totals(const SolverWorkspace& workspace, Index pass_index);
  OrderStatistic select_residual(const SolverWorkspace& workspace, const Selection& selection);

 private:
  CpuContext& cpu_context_;
  std::vector<double> totals_;
};

}  // namespace warpfit::cpu
