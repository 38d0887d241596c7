#include "cuda/mixed_precision/mixed_precision.hpp"

#include "cuda/cholesky.hpp"
#include "cuda/mixed_precision/cost_model.hpp"
#include "cuda/mixed_precision/float16_gram.hpp"
#include "cuda/mixed_precision/gradient_pass.hpp"

namespace warpfit::cuda {
namespace {

class CudaMixedPrecision final : public MixedPrecisionBackend {
 public:
  explicit CudaMixedPrecision(DeviceContext& device) : device_(device) {}

  bool is_faster_than_float64(const Dataset& data) const override {
    if (device_.kernel != GpuKernel::automatic) return device_.kernel == GpuKernel::cublas;
    // The margin covers the estimates' error, and the fits that fall back.
    constexpr double kMinSpeedup = 1.2;
    return kMinSpeedup * estimate_mixed_precision_seconds(device_.gpu, data) <
           estimate_float64_seconds(device_.gpu, data);
  }

  DatasetScaling estimate_scaling(const Dataset& data, bool centre) override {
    return device_.run_on(data.x,
                          [&] { return get_workspace().gram.estimate_scaling(data, centre); });
  }

  ApproximateGram compute_approximate_gram(const Dataset& data,
                                           const DatasetScaling& scaling) override {
    return device_.run_on(data.x, [&] { return get_workspace().gram.compute(data, scaling); });
  }

  bool factor_and_solve(const LowerTriangle& a, std::span<double> right_sides) override {
    is_factor_on_host_ = !uses_cusolver(a.order, device_.kernel);
    if (is_factor_on_host_) return device_.host.mixed_precision().factor_and_solve(a, right_sides);
    return device_.run([&] { return get_workspace().cholesky.solve(a, right_sides); });
  }

  void solve_factored(std::span<double> right_sides) override {
    if (is_factor_on_host_) return device_.host.mixed_precision().solve_factored(right_sides);
    device_.run([&] { get_workspace().cholesky.solve_factored(right_sides); });
  }

  Gradient compute_gradient(const Dataset& data, const ResidualModel& model) override {
    return device_.run_on(data.x, [&] { return get_workspace().gradient.compute(data, model); });
  }

  bool release_workspace() override {
    if (!workspace_) return false;
    device_.run([&] { workspace_.reset(); });
    return true;
  }

 private:
  struct Workspace {
    explicit Workspace(DeviceContext& device)
        : gram(device), cholesky(device.gpu), gradient(device) {}

    Float16Gram gram;
    Cholesky cholesky;
    GradientPass gradient;
  };

  Workspace& get_workspace() {
    if (!workspace_) workspace_ = std::make_unique<Workspace>(device_);
    return *workspace_;
  }

  DeviceContext& device_;
  std::unique_ptr<Workspace> workspace_;
  bool is_factor_on_host_ = false;
};

}  // namespace

std::unique_ptr<MixedPrecisionBackend> make_mixed_precision(DeviceContext& device_context) {
  return std::make_unique<CudaMixedPrecision>(device_context);
}

}  // namespace warpfit::cuda
