// The mixed-precision solver on machines that only the emulator can provide.
#include "emulator/control.hpp"
#include "runtime/backends.hpp"
#include "support/mixed_precision_checks.hpp"

namespace warpfit::testing {
namespace {

bool is_chosen(const emulator::Machine& machine, Index rows, Index features, Memory memory,
               Index targets = 1) {
  const emulator::ScopedMachine scope(machine);
  Context gpu(Device::cuda());
  const Dataset data{MatrixView<const float>::row_major(nullptr, rows, features, memory),
                     MatrixView<const float>::row_major(nullptr, rows, targets, memory)};
  return should_use_mixed_precision(Backends::of(gpu).home(), data, {});
}

TEST(MixedPrecisionMachine, ChoiceFollowsFloat64RateAndUploadCost) {
  const emulator::Machine fast_float64{.compute_capability = 90, .multiprocessors = 132};
  const emulator::Machine slow_float64{.compute_capability = 89, .multiprocessors = 58};
  EXPECT_TRUE(is_chosen(fast_float64, 2'000'000, 1024, Memory::device));
  EXPECT_FALSE(is_chosen(fast_float64, 2'000'000, 1024, Memory::host));
  EXPECT_FALSE(is_chosen(fast_float64, 2'000'000, 1024, Memory::device, 8));
  EXPECT_FALSE(is_chosen(fast_float64, 10'000, 1024, Memory::device));
  EXPECT_FALSE(is_chosen(fast_float64, 20'000'000, 96, Memory::device));
  EXPECT_TRUE(is_chosen(slow_float64, 20'000'000, 96, Memory::device));
  EXPECT_FALSE(is_chosen(slow_float64, 20'000'000, 8, Memory::device));
  EXPECT_TRUE(is_chosen(slow_float64, 2'000'000, 1024, Memory::host));
}

TEST(MixedPrecisionMachine, GradientReadsItsInputOnce) {
  const emulator::ScopedMachine machine;
  Context gpu(Device::cuda());
  constexpr Index kRows = 8000;
  constexpr Index kFeatures = 32;
  const std::vector<double> zeros(kFeatures + 1);
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    RegressionProblem<float> problem(kRows, kFeatures, 1, {layout});
    const Dataset data = problem.upload(gpu);
    MixedPrecisionBackend& operations = Backends::of(gpu).home().mixed_precision();
    const ResidualModel model{0, zeros, std::span(zeros).first(kFeatures)};
    operations.compute_gradient(data, model);  // Allocates the scratch memory.
    emulator::reset_counters();
    operations.compute_gradient(data, model);
    const emulator::Counters counters = emulator::counters();
    EXPECT_LE(counters.bytes_read + counters.bytes_written, 1.05 * kRows * (kFeatures + 1) * 4);
    EXPECT_EQ(counters.round_trips, 1);
  }
}

TEST(MixedPrecisionMachine, GradientFitsTuringSharedMemory) {
  const emulator::ScopedMachine machine({.compute_capability = 75});
  Context gpu(Device::cuda());
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    RegressionProblem<float> problem(19, 2048, 1, {layout});
    expect_passes_match_loops(Backends::of(gpu).home().mixed_precision(), problem,
                              problem.upload(gpu), std::nullopt);
  }
}

TEST(MixedPrecisionMachine, OutOfMemoryGivesTheExactPathsResult) {
  const emulator::ScopedMachine machine;
  Context owner(Device::cuda());
  RegressionProblem<double> problem(300, 6);
  const Dataset data = problem.upload(owner);
  const auto fit_with_failure = [&](std::int64_t allocation) {
    Context gpu(Device::cuda(), {.gpu_kernel = GpuKernel::cublas});
    emulator::fail_allocation(allocation);
    return all_terms(fit_least_squares(gpu, data.x, data.y, {.coefficients_only = true}).model);
  };
  Context exact(Device::cuda(), {.gpu_kernel = GpuKernel::cublas});
  const std::vector<double> expected = all_terms(fit_least_squares(exact, data.x, data.y).model);
  std::int64_t allocation = 1;
  for (;; ++allocation) {
    const std::vector<double> actual = fit_with_failure(allocation);
    if (emulator::failure_pending()) break;
    EXPECT_EQ(actual, expected) << "allocation " << allocation;
  }
  EXPECT_GT(allocation, 5);
}

TEST(MixedPrecisionMachine, ExactPathReclaimsTheWorkspace) {
  const emulator::ScopedMachine machine;
  Context gpu(Device::cuda(), {.gpu_kernel = GpuKernel::cublas});
  RegressionProblem<double> problem(300, 6);
  const RidgeFit expected = problem.fit_reference(true, 0);
  const Dataset data = problem.upload(gpu);
  fit_least_squares(gpu, data.x, data.y, {.coefficients_only = true});
  emulator::fail_allocation(1);
  const LeastSquaresFit fit = fit_least_squares(gpu, data.x, data.y);
  EXPECT_TRUE(all_close(all_terms(fit.model), all_terms(expected.model), 1e-12));
  EXPECT_FALSE(emulator::failure_pending());
  EXPECT_FALSE(Backends::of(gpu).home().mixed_precision().release_workspace());
}

TEST(MixedPrecisionMachine, EmulatorRoundsInputsAndTruncatesSums) {
  const emulator::ScopedMachine machine;
  Context gpu(Device::cuda());
  RegressionProblem<float> problem(8, 2);
  for (Index row = 0; row < 8; ++row) {
    problem.x(row, 0) = 1 + 0x1p-12F;
    problem.x(row, 1) = row == 0 ? 4096 : (row < 4 ? 0 : 0.6875F);
  }
  const ApproximateGram gram = Backends::of(gpu).home().mixed_precision().compute_approximate_gram(
      problem.upload(gpu), {std::vector<SampledScaling>(3)});
  EXPECT_EQ(gram.products(0, 0), 8);
  // The exact sum is 2^24 + 1.89, and float32 has 2^24 and 2^24 + 2.
  EXPECT_EQ(gram.products(1, 1), 0x1p24);
}

}  // namespace
}  // namespace warpfit::testing
