// Column statistics, the scaled table and a network's predictions, against the CPU's.
#include "verification/training_fixture.hpp"

namespace warpfit::testing {
namespace {

std::vector<double> numbers_of(const std::vector<ColumnSums>& columns) {
  std::vector<double> numbers;
  for (const ColumnSums& sums : columns) {
    numbers.insert(numbers.end(), {sums.sum, sums.squares, sums.lowest, sums.highest});
  }
  return numbers;
}

template <class T>
std::vector<double> table_values(Backend& backend, const RowSet& training, const RowSet& validation,
                                 const ColumnMap& map) {
  TestMatrix<T> values(training.count + validation.count, training.data.columns());
  const OutputView view = values.view();
  const TrainingTable table = backend.training().prepare(training, validation, map, view.type);
  backend.copy(as_input(table.values), view);
  return values.values();
}

template <class T>
class TrainingPasses : public DeviceTest {
 protected:
  // Calls check(data on the host, the same where the device under test reads it).
  template <class Check>
  void for_each_placement(Index rows, Index features, Index targets, Check check) {
    for (const Arrangement& arrangement : kArrangements) {
      SCOPED_TRACE(arrangement);
      auto x = TestMatrix<T>::random(rows, features, arrangement);
      auto y = noisy_targets(x, targets, kArrangements[arrangement.padding == 0 ? 2 : 1]);
      TestMatrix<T> host_x = x;
      for (const Memory memory : {Memory::host, Memory::device}) {
        Placed<T> placed_x(context(), x, memory);
        Placed<T> placed_y(context(), y, memory);
        check(Dataset{host_x.view(), y.view()}, Dataset{placed_x.view(), placed_y.view()});
      }
    }
  }
};

using Types = ::testing::Types<float, double>;
TYPED_TEST_SUITE(TrainingPasses, Types);

TYPED_TEST(TrainingPasses, SumsAndScaledRowsOfARangeOrAList) {
  // The limit cuts the upload into parts.
  this->use_options({.device_memory_limit = 128 << 10});
  ColumnMap map;
  for (int j = 0; j < 35; ++j) {
    map.offsets.push_back(j - 9);
    map.factors.push_back(1.0 / (j + 1));
  }
  std::vector<Index> list;
  for (Index row = 1; row < 130; row += 1 + row % 7 / 6) list.push_back(row);
  Backend& device = this->backend();
  Backend& cpu = this->reference_backend();
  this->for_each_placement(130, 33, 2, [&](const Dataset& host, const Dataset& placed) {
    const auto listed = [&](const Dataset& data) {
      return RowSet{data, 0, std::ssize(list), list.data()};
    };
    EXPECT_TRUE(all_close(numbers_of(device.training().column_sums(listed(placed), map)),
                          numbers_of(cpu.training().column_sums(listed(host), map)), 1e-14));
    EXPECT_EQ(table_values<double>(device, listed(placed), {placed, 120, 9}, map),
              table_values<double>(cpu, listed(host), {host, 120, 9}, map));
    EXPECT_EQ(table_values<float>(device, {placed, 3, 5}, {placed}, map),
              table_values<float>(cpu, {host, 3, 5}, {host}, map));
  });
}

TYPED_TEST(TrainingPasses, SumsOverEverySlabShowABadValue) {
  const Index rows = rows_to_fill_device(9);
  auto x = TestMatrix<TypeParam>::random(rows, 2);
  auto y = noisy_targets(x, 1);
  x(rows - 1, 1) = kNaN;
  const ColumnMap map{{0, 0, 0}, {1, 1, 1}};
  const auto sums = [&](Context& on) {
    Placed<TypeParam> placed_x(on, x);
    Placed<TypeParam> placed_y(on, y);
    return Backends::of(on).home().training().column_sums(
        {{placed_x.view(), placed_y.view()}, 0, rows}, map);
  };
  const std::vector<ColumnSums> got = sums(this->context());
  const std::vector<ColumnSums> want = sums(this->reference());
  EXPECT_TRUE(std::isnan(got[1].sum));
  EXPECT_TRUE(all_close(numbers_of({got[0], got[2]}), numbers_of({want[0], want[2]}), 1e-12));
}

TYPED_TEST(TrainingPasses, PredictionsAndTheirErrors) {
  constexpr Index kRows = 45;
  for (const GpuKernel kernel : {GpuKernel::automatic, GpuKernel::cublas}) {
    this->use_options({.gpu_kernel = kernel});
    TrainingBackend& device = this->backend().training();
    TrainingBackend& cpu = this->reference_backend().training();
    int turn = 0;
    this->for_each_placement(kRows, 5, 3, [&](const Dataset& host, const Dataset& placed) {
      const ScalarType precision = ++turn % 3 == 0 ? ScalarType::float32 : ScalarType::float64;
      const NetworkModel model =
          random_network({5, 9, 6, 3}, static_cast<Activation>(turn % 4), precision);
      const double tolerance =
          precision == ScalarType::float32 || sizeof(TypeParam) == 4 ? 1e-5 : 1e-13;
      TestMatrix<TypeParam> want(kRows, 3);
      TestMatrix<TypeParam> got(kRows, 3, kArrangements[turn % 5]);
      Placed<TypeParam> out(this->context(), got, placed.x.memory);
      cpu.predict(model, host.x, want.view());
      device.predict(model, placed.x, out.view());
      out.fetch();
      EXPECT_TRUE(all_close(got.values(), want.values(), tolerance));
      EXPECT_TRUE(all_close(device.squared_errors(model, placed), cpu.squared_errors(model, host),
                            tolerance));
    });
  }
}

TYPED_TEST(TrainingPasses, ErrorsOfMoreRowsThanTheMemoryLimitHolds) {
  const NetworkModel model = random_network({3, 4, 1}, Activation::tanh, ScalarType::float64);
  auto x = TestMatrix<TypeParam>::random(1500, 3);
  auto y = noisy_targets(x, 1);
  const Dataset data{x.view(), y.view()};
  for (const GpuKernel kernel : {GpuKernel::automatic, GpuKernel::cublas}) {
    this->use_options({.device_memory_limit = 128 << 10, .gpu_kernel = kernel});
    EXPECT_TRUE(all_close(this->backend().training().squared_errors(model, data),
                          this->reference_backend().training().squared_errors(model, data), 1e-13));
  }
}

}  // namespace
}  // namespace warpfit::testing
