// Training on a machine that a test can shape: its cards, its memory and its counts.
#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include "emulator/control.hpp"
#include "verification/training_fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class TrainingMachine : public ::testing::Test {
 protected:
  static Context gpu_with(GpuKernel kernel, std::size_t limit = 0) {
    return Context(Device::cuda(), {.device_memory_limit = limit, .gpu_kernel = kernel});
  }

  TrainingPath expect_agreement(Context& gpu, const RunCase& run_case) {
    const RunOutcome got = StartedRun(gpu, run_case).finish();
    expect_same_outcome(got, StartedRun(cpu, run_case).finish(), run_tolerance(run_case.precision));
    return got.path;
  }

  // The calls of a case's steps.
  static emulator::Counters count_steps(GpuKernel kernel, const RunCase& run_case) {
    Context gpu = gpu_with(kernel);
    StartedRun run(gpu, run_case);
    emulator::reset_counters();
    run.advance(run_case.epochs * run_case.plan.steps_per_epoch());
    return emulator::counters();
  }

  emulator::ScopedMachine machine;
  Context cpu{Device::cpu()};
  RunCase small{{2, 3, 1},
                {.rows = 5,
                 .validation_rows = 2,
                 .batch_size = 3,
                 .keep_best = true,
                 .activation = Activation::tanh,
                 .l2 = 0.1},
                1};
};

TEST_F(TrainingMachine, SmallCardsGetSmallerTilesBeforeTheyGetCublas) {
  RunCase network{{16, 64, 32, 1},
                  {.rows = 35, .batch_size = 20, .activation = Activation::relu, .update = kAdam},
                  1,
                  {0.001}};
  for (const auto& [capability, precision, path] :
       {std::tuple{75, ScalarType::float32, TrainingPath::fused},
        {75, ScalarType::float64, TrainingPath::cublas},
        {89, ScalarType::float64, TrainingPath::fused}}) {
    emulator::configure({.compute_capability = capability});
    Context gpu(Device::cuda());
    network.precision = precision;
    EXPECT_EQ(expect_agreement(gpu, network), path);
    expect_agreement(gpu, {{500, 1}, {.rows = 20, .batch_size = 9}, 1});
  }
}

TEST_F(TrainingMachine, ModelsShareTheBlocksOfALargeCard) {
  emulator::configure({.multiprocessors = 132});
  Context gpu(Device::cuda());
  expect_agreement(
      gpu,
      {{2, 3, 1}, {.rows = 700, .batch_size = 640, .shuffle = true, .patience = 1}, 2, {0.1, 1e9}});
}

TEST_F(TrainingMachine, SmallBatchesTakeEveryEpochOfEveryModelInOneLaunch) {
  small.epochs = 3;
  small.rates = {0.01, 0.02, 0.03};
  for (const std::vector<Index>& widths : {small.widths, {2, 1}}) {
    small.widths = widths;
    const emulator::Counters counters = count_steps(GpuKernel::automatic, small);
    EXPECT_EQ(counters.launches, 1);
    EXPECT_EQ(counters.synchronizations, 1);
  }
}

TEST_F(TrainingMachine, OtherStepsReplayOneGraphAndWaitOnce) {
  for (const GpuKernel kernel : {GpuKernel::automatic, GpuKernel::cublas}) {
    emulator::Counters counters =
        count_steps(kernel, {{2, 3, 1}, {.rows = 200, .batch_size = 100}, 3});
    EXPECT_EQ(counters.calls["cudaGraphInstantiate"], 1);
    EXPECT_EQ(counters.calls["cudaGraphLaunch"], 6);
    EXPECT_EQ(counters.launches, kernel == GpuKernel::cublas ? 7 : 2);
    EXPECT_EQ(counters.calls["cublasDgemm"], kernel == GpuKernel::cublas ? 5 : 0);
    EXPECT_EQ(counters.synchronizations, 1);
  }
}

TEST_F(TrainingMachine, Tf32IsOptIn) {
  Context gpu = gpu_with(GpuKernel::cublas);
  small.precision = ScalarType::float32;
  const std::vector<double> want = StartedRun(cpu, small).finish().losses[0];
  for (const bool allowed : {true, false}) {
    small.allow_tf32 = allowed;
    const std::vector<double> got = StartedRun(gpu, small).finish().losses[0];
    EXPECT_TRUE(all_close(got, want, 1e-2));
    EXPECT_EQ(!all_close(got, want, 1e-6), allowed);
  }
}

TEST_F(TrainingMachine, WhatDoesNotFitIsRejectedBeforeTheFirstStep) {
  Context gpu = gpu_with(GpuKernel::automatic, 64 << 10);
  const auto refusal = [&](const RunCase& run_case) {
    return message_of<DeviceError>([&] { const StartedRun run(gpu, run_case); });
  };
  EXPECT_THAT(refusal({{9, 1}, {.rows = 1000, .batch_size = 1}}),
              AllOf(HasSubstr("a scaled copy of the data"), HasSubstr("device_memory_limit")));
  EXPECT_THAT(refusal({{2, 200, 200, 1}, {.rows = 4, .batch_size = 1}}),
              AllOf(HasSubstr("the model and its optimiser"), HasSubstr("out of memory")));
  expect_agreement(gpu, small);
  small.rates.resize(65536);
  EXPECT_THAT(message_of<InvalidArgument>([&] { const StartedRun run(gpu, small); }),
              HasSubstr("at most 65535"));
}

TEST_F(TrainingMachine, AWarmPredictionCanBeCapturedAndOutlivesLargerOnes) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const NetworkModel model = random_network({3, 4, 1}, Activation::relu, ScalarType::float64);
  auto x = TestMatrix<double>::random(9, 3);
  TestMatrix<double> want(9, 1);
  Backends::of(cpu).home().training().predict(model, x.view(), want.view());
  for (const GpuKernel kernel : {GpuKernel::automatic, GpuKernel::cublas}) {
    Context gpu(Device::cuda(), {.stream = stream, .gpu_kernel = kernel});
    TrainingBackend& backend = Backends::of(gpu).home().training();
    TestMatrix<double> got(9, 1);
    Placed<double> input(gpu, x);
    Placed<double> output(gpu, got);
    backend.predict(model, input.view(), gpu.allocate<double>(9, 1));

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    backend.predict(model, input.view(), output.view());
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    auto more = TestMatrix<double>::random(200, 3);
    backend.predict(model, more.view(), TestMatrix<double>(200, 1).view());
    ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    output.fetch();
    EXPECT_TRUE(all_close(got.values(), want.values(), 1e-13));
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
  cudaStreamDestroy(stream);
}

}  // namespace
}  // namespace warpfit::testing
