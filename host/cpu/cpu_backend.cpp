#include "cpu/cpu_backend.hpp"

#include "cpu/batched/batched.hpp"
#include "cpu/cholesky.hpp"
#include "cpu/copy.hpp"
#include "cpu/gram.hpp"
#include "cpu/gram_double_double.hpp"
#include "cpu/mixed_precision/mixed_precision.hpp"
#include "cpu/predict.hpp"
#include "cpu/rows/row_passes.hpp"
#include "cpu/scan_columns.hpp"
#include "cpu/training/buffer.hpp"
#include "cpu/training/training.hpp"
#include "warpfit/error.hpp"

namespace warpfit::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(Workers& workers, const Kernels& kernels) : cpu_context_(workers, kernels) {}

  Device device() const override { return Device::cpu(); }

  Workers& workers() override { return cpu_context_.workers(); }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return allocate_pages(static_cast<Index>(bytes));
  }

  void check_memory(const InputView& view, const char* name) override {
    if (view.memory == Memory::device) {
      throw InvalidArgument(std::string(name) + " is in device memory, which the CPU cannot read");
    }
  }

  void copy(const InputView& from, const OutputView& to) override {
    cpu::copy(cpu_context_.workers(), from, to);
  }

  void synchronize() override {}

  ShiftedGram compute_gram(const Dataset& data) override {
    return cpu::compute_gram(cpu_context_, sums_memory_, data);
  }

  bool solve_cholesky(const LowerTriangle& a, std::span<double> right_sides) override {
    return cpu::solve_cholesky(cpu_context_, a, right_sides);
  }

  std::vector<ColumnScan> scan_columns(const Dataset& data) override {
    return cpu::scan_columns(cpu_context_, data);
  }

  WeightScan scan_weights(const Dataset& data) override {
    return cpu::scan_weights(cpu_context_, data);
  }

  std::vector<DoubleDouble> compute_gram_double_double(const Dataset& data,
                                                       const TermScaling& scaling) override {
    return cpu::compute_gram_double_double(cpu_context_, data, scaling);
  }

  std::vector<DoubleDouble> residual_sums(const Dataset& data, const TermScaling& scaling,
                                          std::span<const DoubleDouble> combinations,
                                          ResidualSums wanted) override {
    return cpu::residual_sums(cpu_context_, data, scaling, combinations, wanted);
  }

  void predict(const LinearModel& model, const InputView& x, const OutputView& out) override {
    cpu::predict(cpu_context_, model, x, out);
  }

  std::vector<double> squared_errors(const LinearModel& model, const Dataset& data,
                                     std::span<const double> scale) override {
    return cpu::squared_errors(cpu_context_, model, data, scale);
  }

  RowPasses& row_passes() override { return *row_passes_; }
  MixedPrecisionBackend& mixed_precision() override { return *mixed_precision_; }
  TrainingBackend& training() override { return *training_; }
  BatchedBackend& many() override { return *many_; }

 private:
  CpuContext cpu_context_;
  GramMemory sums_memory_;
  std::unique_ptr<RowPasses> row_passes_ = make_row_passes(cpu_context_);
  std::unique_ptr<MixedPrecisionBackend> mixed_precision_ = make_mixed_precision(cpu_context_);
  std::unique_ptr<TrainingBackend> training_ = make_training(cpu_context_);
  std::unique_ptr<BatchedBackend> many_ = make_batched_backend(cpu_context_);
};

}  // namespace

std::unique_ptr<Backend> make_backend(Workers& workers, const Kernels& kernels) {
  return std::make_unique<CpuBackend>(workers, kernels);
}

std::unique_ptr<Backend> make_backend(Workers& workers) {
  return make_backend(workers, chosen_kernels());
}

std::string instruction_set() { return chosen_kernels().name; }

}  // namespace warpfit::cpu
