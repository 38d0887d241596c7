#include "cuda/cuda_backend.hpp"

#include "cuda/batched/batched.hpp"
#include "cuda/cholesky.hpp"
#include "cuda/copy.hpp"
#include "cuda/device_context.hpp"
#include "cuda/gram.hpp"
#include "cuda/mixed_precision/mixed_precision.hpp"
#include "cuda/placement.hpp"
#include "cuda/predictor.hpp"
#include "cuda/rows/row_passes.hpp"
#include "cuda/training/training.hpp"

namespace warpfit::cuda {
namespace {

// Everything that must be made and destroyed with the device current.
struct BackendState : DeviceContext {
  using DeviceContext::DeviceContext;

  Scans scans{gpu, arguments, uploader};
  GramOperations moments{*this, scans};
  Cholesky cholesky{gpu};
  Scratch copy_staging{gpu, Scratch::Kind::device};
  Predictor predictor{gpu, arguments, uploader};
  std::unique_ptr<RowPasses> row_passes = make_row_passes(*this);
  std::unique_ptr<MixedPrecisionBackend> mixed_precision = make_mixed_precision(*this);
  std::unique_ptr<TrainingBackend> training = make_training(*this);
  std::unique_ptr<BatchedBackend> many = make_batched_backend(*this);
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(int index, const ContextOptions& options, Backend& host) : index_(index) {
    const DeviceScope scope(index_);
    state_ = std::make_unique<BackendState>(index, options, host);
  }

  ~CudaBackend() override {
    const DeviceScope scope(index_, std::nothrow);
    discard(cudaStreamSynchronize(state_->gpu.stream()));
    state_.reset();
  }

  Device device() const override { return Device::cuda(index_); }

  Workers& workers() override { return state_->host.workers(); }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return state_->run([&] { return state_->gpu.allocate(bytes); });
  }

  void check_memory(const InputView& view, const char* name) override {
    const DeviceScope scope(index_);
    check_placement(view, name, index_);
  }

  void copy(const InputView& from, const OutputView& to) override {
    state_->run([&] {
      const bool on_host = from.memory == Memory::host && to.memory == Memory::host;
      if (!on_host) enqueue_packed_copy(from, to, state_->gpu, state_->copy_staging);
      state_->gpu.synchronize();
      if (on_host) state_->host.copy(from, to);
    });
  }

  void synchronize() override {
    state_->run([&] { state_->gpu.synchronize(); });
  }

  ShiftedGram compute_gram(const Dataset& data) override {
    return state_->run_on(data.x, [&] { return state_->moments.compute_gram(data); });
  }

  bool solve_cholesky(const LowerTriangle& a, std::span<double> right_sides) override {
    if (!uses_cusolver(a.order, state_->kernel)) {
      return state_->host.solve_cholesky(a, right_sides);
    }
    return state_->run([&] { return state_->cholesky.solve(a, right_sides); });
  }

  std::vector<ColumnScan> scan_columns(const Dataset& data) override {
    return state_->run_on(data.x, [&] { return state_->scans.scan_columns(data); });
  }

  WeightScan scan_weights(const Dataset& data) override {
    return state_->run_on(data.x, [&] { return state_->scans.scan_weights(data); });
  }

  std::vector<DoubleDouble> compute_gram_double_double(const Dataset& data,
                                                       const TermScaling& scaling) override {
    return state_->run_on(
        data.x, [&] { return state_->moments.compute_gram_double_double(data, scaling); });
  }

  std::vector<DoubleDouble> residual_sums(const Dataset& data, const TermScaling& scaling,
                                          std::span<const DoubleDouble> combinations,
                                          ResidualSums requested) override {
    return state_->run_on(data.x, [&] {
      return state_->moments.residual_sums(data, scaling, combinations, requested);
    });
  }

  void predict(const LinearModel& model, const InputView& x, const OutputView& out) override {
    state_->run_on(x, [&] { state_->predictor.predict(model, x, out); });
  }

  std::vector<double> squared_errors(const LinearModel& model, const Dataset& data,
                                     std::span<const double> scale) override {
    return state_->run_on(data.x,
                          [&] { return state_->predictor.squared_errors(model, data, scale); });
  }

  RowPasses& row_passes() override { return *state_->row_passes; }
  MixedPrecisionBackend& mixed_precision() override { return *state_->mixed_precision; }
  TrainingBackend& training() override { return *state_->training; }
  BatchedBackend& many() override { return *state_->many; }

 private:
  int index_;
  std::unique_ptr<BackendState> state_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int index, const ContextOptions& options, Backend& host) {
  return std::make_unique<CudaBackend>(index, options, host);
}

}  // namespace warpfit::cuda
