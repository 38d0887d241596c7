// usage: warpfit-tune [GIGABYTES]
// Checks and times each candidate shape of the moments kernels, fastest first for each width.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "backend/backend.hpp"
#include "cuda/argument_arena.hpp"
#include "cuda/bench_gpu.hpp"
#include "cuda/kernels.hpp"
#include "kernels/gram/add_partials.hpp"
#include "timing.hpp"
#include "tune/tuner.hpp"

namespace warpfit::bench {
namespace {

constexpr std::size_t kScratchBytes = std::size_t{256} << 20;

class Tuner {
 public:
  explicit Tuner(double bytes) : bytes_(bytes) {
    WARPFIT_BENCH_CHECK(
        cudaDeviceGetAttribute(&queue_.multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    WARPFIT_BENCH_CHECK(cudaMemsetAsync(shift_.get(), 0, kShiftBytes, gpu_.stream()));
  }

  cuda::DeviceData generate(ScalarType type, int features, Layout layout) {
    Input item{.type = type, .layout = layout, .features = features};
    item.rows = static_cast<Index>(bytes_) / item.columns() / item.value_bytes();
    const Problem problem = Problem::dense(item, input_.get(), Memory::device);
    WARPFIT_BENCH_CHECK(enqueue_generate(Synthetic(item), problem, gpu_.stream()));
    return {cuda::strided_matrix(as_input(problem.x)), cuda::strided_matrix(as_input(problem.y)),
            item.rows, type};
  }

  // The input's GB/s, or NaN if the first rows' sums are not those of the plain kernel.
  double rate(const Candidate& candidate, const cuda::DeviceData& data) {
    const cuda::DeviceData start = data.slice(0, std::min<Index>(data.rows, 20'011));
    const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(b); };
    if (!std::ranges::equal(sums(candidate.make_launch(queue_, start, shift()), start),
                            sums(cuda::gram_fma(queue_, start, shift(), {}), start), agree)) {
      return std::nan("");
    }
    const cuda::GramLaunch<double> kernel = candidate.make_launch(queue_, data, shift());
    return best_rate(bytes_ / 1e9, 3, [&] {
      WARPFIT_BENCH_CHECK(kernel.launch(static_cast<double*>(partials_.get())));
      gpu_.wait();
    });
  }

 private:
  static constexpr std::size_t kShiftBytes = 1 << 17;

  const double* shift() const { return static_cast<const double*>(shift_.get()); }

  std::vector<double> sums(const cuda::GramLaunch<double>& kernel, const cuda::DeviceData& data) {
    const int order = data.columns() + 1;
    std::vector<double> square(static_cast<std::size_t>(order) * order);
    auto* partials = static_cast<double*>(partials_.get());
    auto* total = static_cast<double*>(total_.get());
    WARPFIT_BENCH_CHECK(cudaMemsetAsync(total, 0, square.size() * sizeof(double), gpu_.stream()));
    WARPFIT_BENCH_CHECK(kernel.launch(partials));
    WARPFIT_BENCH_CHECK(
        cuda::add_partials<double>(queue_, partials, kernel.partials, order, nullptr, total));
    gpu_.copy(square.data(), total, square.size() * sizeof(double), cudaMemcpyDeviceToHost);
    return square;
  }

  double bytes_;
  Gpu gpu_{0};
  cuda::LaunchContext queue_{gpu_.stream()};
  std::shared_ptr<void> input_ = allocate_device(static_cast<std::size_t>(bytes_) + 256);
  std::shared_ptr<void> shift_ = allocate_device(kShiftBytes);
  std::shared_ptr<void> partials_ = allocate_device(kScratchBytes);
  std::shared_ptr<void> total_ = allocate_device(kScratchBytes);
};

struct Row {
  const Candidate* candidate;
  double by_rows = 0;
  double by_columns = 0;
};

bool tune(double bytes) {
  Candidates all;
  add_narrow_candidates(all);
  add_wide_candidates(all);
  std::map<std::pair<int, ScalarType>, std::vector<Row>> tables;
  for (const Candidate& candidate : all)
    tables[{candidate.features, candidate.type}].push_back({&candidate});

  Tuner tuner(bytes);
  bool right = true;
  std::puts("features type   row GB/s   col GB/s  shape");
  for (auto& [key, rows] : tables) {
    const auto [features, type] = key;
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      const cuda::DeviceData data = tuner.generate(type, features, layout);
      for (Row& row : rows) {
        const double rate = tuner.rate(*row.candidate, data);
        right &= !std::isnan(rate);
        (layout == Layout::row_major ? row.by_rows : row.by_columns) = rate;
      }
    }
    if (right)
      std::ranges::sort(rows, {},
                        [](const Row& row) { return 1 / row.by_rows + 1 / row.by_columns; });
    for (const Row& row : rows) {
      std::printf("%8d %4s %10.0f %10.0f  %s\n", features,
                  type == ScalarType::float32 ? "f32" : "f64", row.by_rows, row.by_columns,
                  row.candidate->shape.c_str());
    }
    std::fflush(stdout);
  }
  return right;
}

}  // namespace
}  // namespace warpfit::bench

int main(int argc, char** argv) try {
  return warpfit::bench::tune(1e9 * (argc > 1 ? std::stod(argv[1]) : 4)) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "warpfit-tune: %s\n", error.what());
  return 4;
}
