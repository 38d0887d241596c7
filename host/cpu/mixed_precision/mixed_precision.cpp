#include "cpu/mixed_precision/mixed_precision.hpp"

#include "cpu/cholesky.hpp"
#include "cpu/mixed_precision/float32_gram.hpp"
#include "cpu/mixed_precision/gradient_pass.hpp"
#include "cpu/mixed_precision/kernels.hpp"

namespace warpfit::cpu {
namespace {

class CpuMixedPrecision final : public MixedPrecisionBackend {
 public:
  explicit CpuMixedPrecision(CpuContext& cpu_context) : cpu_context_(cpu_context) {}

  // Float32 halves the Gram matrix's cycles, which must repay each target's gradient passes. Both
  // are counted for one value of x.
  bool is_faster_than_float64(const Dataset& data) const override {
    constexpr double kPassCyclesPerByte = 0.25;
    // With few rows, a fit needs more passes, and the factorisation outweighs the saving.
    constexpr Index kMinRowsPerColumn = 16;
    constexpr Index kMinRows = 4096;
    const Kernels& kernels = cpu_context_.kernels();
    if (get_mixed_precision_kernels(kernels).strip_width == kernels.lanes) return false;
    const double saved_cycles =
        static_cast<double>(data.x.cols) / static_cast<double>(8 * kernels.lanes);
    const double pass_cycles =
        kPassCyclesPerByte * static_cast<double>(value_bytes(data.x.type) * data.y.cols);
    constexpr double kPassesPerTarget = 2;
    return data.rows() >= std::max(kMinRows, kMinRowsPerColumn * data.x.cols) &&
           saved_cycles >= kPassesPerTarget * pass_cycles;
  }

  DatasetScaling estimate_scaling(const Dataset& data, bool centre) override {
    return estimate_host_scaling(data, centre);
  }

  ApproximateGram compute_approximate_gram(const Dataset& data,
                                           const DatasetScaling& scaling) override {
    return compute_float32_gram(cpu_context_, data, scaling, gram_);
  }

  bool factor_and_solve(const LowerTriangle& a, std::span<double> right_sides) override {
    factor_ = a;
    return solve_cholesky(cpu_context_, a, right_sides);
  }

  void solve_factored(std::span<double> right_sides) override {
    cpu::solve_factored(cpu_context_, factor_, right_sides);
  }

  Gradient compute_gradient(const Dataset& data, const ResidualModel& model) override {
    return run_gradient_pass(cpu_context_, data, model);
  }

  bool release_workspace() override { return false; }

 private:
  CpuContext& cpu_context_;
  Scratch gram_;
  LowerTriangle factor_;
};

}  // namespace

std::unique_ptr<MixedPrecisionBackend> make_mixed_precision(CpuContext& cpu_context) {
  return std::make_unique<CpuMixedPrecision>(cpu_context);
}

}  // namespace warpfit::cpu
