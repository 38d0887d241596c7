#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/compare.hpp"
#include "unit/cpu/fixture.hpp"
#include "warpfit/error.hpp"

namespace warpfit::testing {
namespace {

using CpuMemory = CpuBackendTest;
INSTANTIATE_TEST_SUITE_P(, CpuMemory, each_instruction_set(), kernels_name);

/// Address space that faults on any access, but for the parts that are opened.
class Reservation {
 public:
  explicit Reservation(Index values)
      : bytes_(values * sizeof(float)),
        start_(mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {}
  ~Reservation() { munmap(start_, bytes_); }

  /// `first` is on a page boundary.
  float* open(Index first, Index count) {
    float* values = static_cast<float*>(start_) + first;
    EXPECT_EQ(mprotect(values, count * sizeof(float), PROT_READ | PROT_WRITE), 0);
    return values;
  }

 private:
  std::size_t bytes_;
  void* start_;
};

/// Something from each operation that reads x.
std::vector<double> read_everything(Backend& cpu, const InputView& x) {
  auto y = TestMatrix<float>::random(x.rows, 1);
  const Dataset data{x, y.view()};
  const LinearModel model{x.cols, 1, true, {1}, std::vector(x.cols, 0.5)};
  std::vector<double> results = cpu.squared_errors(model, data, std::vector{1.0});
  const LowerTriangle sums = cpu.compute_gram(data).products;
  for (Index j = 0; j < x.cols; ++j) results.push_back(sums(x.cols, j));
  const Dataset complete{.x = x, .y = y.view(), .drops_missing = true};
  for (const auto sum : cpu.compute_gram_double_double(complete, {})) results.push_back(sum.high);
  for (const ColumnScan& scan : cpu.scan_columns(complete)) {
    results.push_back(scan.highest);
  }
  cpu.predict(model, x, y.view());
  std::ranges::copy(y.values(), std::back_inserter(results));
  return results;
}

// Each row or column ends where its page does, and the next is 2^29 values on.
TEST_P(CpuMemory, ReachesPast2To31ValuesAndReadsNothingBeyondAView) {
  const Index stride = Index{1} << 29;
  const Index page = sysconf(_SC_PAGESIZE) / Index{sizeof(float)};
  for (const Shape shape : {Shape{19, 11}, {16, 16}, {17, 83}}) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      const bool by_rows = layout == Layout::row_major;
      const Index lines = by_rows ? shape.rows : shape.features;
      const Index length = by_rows ? shape.features : shape.rows;
      Reservation space(lines * stride);
      for (Index line = 1; line < lines; ++line) space.open(line * stride, page);
      float* first = space.open(0, page) + page - length;
      const auto sparse =
          by_rows ? MatrixView<float>::row_major(first, shape.rows, shape.features, stride)
                  : MatrixView<float>::column_major(first, shape.rows, shape.features, stride);
      auto dense = TestMatrix<float>::random(shape.rows, shape.features, {layout});
      Backend& cpu = backend();
      cpu.copy(dense.view(), sparse);
      EXPECT_TRUE(read_everything(cpu, sparse) == read_everything(cpu, dense.view()));
    }
  }
}

TEST_P(CpuMemory, HoldsUnder64MegabytesAt512FeaturesOnManyThreads) {
  const auto held = [] { return mallinfo2().hblkhd + mallinfo2().uordblks; };
  TestMatrix<float> column = TestMatrix<float>::random(25'000, 1);
  const std::vector<float*> pointers(512, &column(0, 0));
  const std::size_t before = held();
  const Dataset data{MatrixView<float>::columns(pointers, column.rows()), column.view()};
  EXPECT_EQ(backend(256).compute_gram(data).products(513, 513), 25'000);
  EXPECT_LT(held(), before + 52'000'000);
}

TEST_P(CpuMemory, CopiesBetweenArrangementsAndWritesNothingElse) {
  Backend& cpu = backend(2);
  for (const Shape shape : {Shape{0, 2}, {1, 1}, {140'001, 1}, {1100, 131}}) {
    for (const Arrangement from : kArrangements) {
      auto source = TestMatrix<float>::random(shape.rows, shape.features, from);
      for (const Arrangement to : kArrangements) {
        const bool turns = (from.layout == Layout::row_major) != (to.layout == Layout::row_major);
        if (turns && shape.features > 1) continue;
        TestMatrix<float> copy(shape.rows, shape.features, to);
        cpu.copy(source.view(), copy.view());
        EXPECT_TRUE(copy.values() == source.values()) << from << " to " << to;
        EXPECT_EQ(std::ranges::count_if(copy.storage(), [](float v) { return !std::isnan(v); }),
                  shape.rows * shape.features);
      }
    }
  }
}

TEST_P(CpuMemory, AllocatesAlignedMemoryThatOutlivesTheBackend) {
  const std::shared_ptr<void> memory = backend().allocate(100);
  backend();
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory.get()) % 64, 0);
  std::fill_n(static_cast<char*>(memory.get()), 100, 'x');
}

TEST_P(CpuMemory, RejectsDeviceMemoryByName) {
  const double value = 0;
  backend().check_memory(MatrixView<const double>::column(&value, 1), "x");
  EXPECT_THAT(message_of<InvalidArgument>([&] {
                backend().check_memory(MatrixView<const double>::column(&value, 1, Memory::device),
                                       "out");
              }),
              ::testing::StartsWith("out is in device memory"));
}

}  // namespace
}  // namespace warpfit::testing
