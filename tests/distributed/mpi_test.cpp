// Every rank runs every test. None may use ASSERT, which would leave the others waiting.
#include "warpfit/mpi.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <numeric>

#include "support/fits.hpp"
#include "support/paths.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Kind = SourceColumn::Kind;
using Table = TestMatrix<double>;

class Mpi : public ::testing::Test {
 protected:
  Mpi() {
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
  }

  /// This rank's run of the rows. The runs are uneven, and of five the first is empty.
  Table share(const Table& all) const {
    const auto start_of = [&](Index r) {
      return ranks > 2 && r == 1 ? 0 : all.rows() * r * r / ranks / ranks;
    };
    std::vector<Index> rows(start_of(rank + 1) - start_of(rank));
    std::iota(rows.begin(), rows.end(), start_of(rank));
    return take_rows(all, rows);
  }

  LeastSquaresFit fit_shares(const LeastSquaresOptions& options = {}) {
    return mpi::fit_least_squares(world, cpu, share(x).view(), share(y).view(), options);
  }

  Accumulator accumulate_shares() {
    return mpi::accumulate(world, cpu, share(x).view(), share(y).view());
  }

  void expect_same_on_every_rank(const std::string& text) const {
    const std::size_t mine = std::hash<std::string>()(text);
    std::size_t first = mine;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, world);
    EXPECT_EQ(mine, first) << "rank " << rank << " has " << text;
  }

  template <class Error>
  std::string shared_message(const std::function<void()>& call) const {
    const std::string message = message_of<Error>(call);
    expect_same_on_every_rank(message);
    return message;
  }

  bool is_last() const { return rank == ranks - 1; }
  std::string last_rank() const { return "rank " + std::to_string(ranks - 1); }

  MPI_Comm world = MPI_COMM_WORLD;
  int rank = 0;
  int ranks = 0;
  Context cpu{Device::cpu(), {.threads = 1}};
  Table x = Table::random(503, 6);
  Table y = noisy_targets(x, 2);
};

TEST_F(Mpi, GivesEveryRankTheSameBitsAndTheErrorsOfOneProcess) {
  Table weights = counting_weights<double>(x.rows());
  Table my_weights = share(weights);
  for (const bool intercept : {true, false}) {
    const auto got = fit_shares({.intercept = intercept, .weights = my_weights.view()});
    const auto want = warpfit::fit_least_squares(
        cpu, x.view(), y.view(), {.intercept = intercept, .weights = weights.view()});
    EXPECT_TRUE(same_answer(got, want, 1e-12));
    EXPECT_EQ(got.rows_used, want.rows_used);
    EXPECT_TRUE(
        all_close(infer(got).targets[1].std_errors, infer(want).targets[1].std_errors, 1e-12));
    expect_same_on_every_rank(serialize(got.model) + Accumulator(got).serialize());
  }
}

TEST_F(Mpi, DropsRowsAndFindsAliasedTermsAsOneProcessDoes) {
  for (Index row = 0; row < x.rows(); ++row) x(row, 4) = 2 * x(row, 1);
  x(3, 0) = x(500, 2) = kNaN;
  const LeastSquaresOptions options{.missing = Missing::drop_row, .minimum_norm = true};
  const LeastSquaresFit got = fit_shares(options);
  EXPECT_TRUE(
      same_answer(got, warpfit::fit_least_squares(cpu, x.view(), y.view(), options), 1e-12));
  EXPECT_EQ(got.aliased, std::vector<Index>{4});
  EXPECT_EQ(got.rows_dropped, 2);
}

TEST_F(Mpi, ServesTheOtherOneSweepModels) {
  const Accumulator rows = accumulate_shares();
  const auto expect_same = [&](const LinearModel& got, const LinearModel& want) {
    EXPECT_TRUE(all_close(all_terms(got), all_terms(want), 1e-10));
    expect_same_on_every_rank(serialize(got));
  };
  expect_same(fit_ridge(cpu, rows, {.alpha = 30}).model,
              fit_ridge(cpu, x.view(), y.view(), {.alpha = 30}).model);
  expect_same(fit_elastic_net(cpu, rows, {.alpha = 0.02}).model,
              fit_elastic_net(cpu, x.view(), y.view(), {.alpha = 0.02}).model);
  const TwoStageOptions roles{.endogenous = {0}, .instruments = {4, 5}};
  const TwoStageFit got = fit_two_stage(cpu, rows, roles);
  const TwoStageFit want = fit_two_stage(cpu, x.view(), y.view(), roles);
  expect_same(got.model, want.model);
  EXPECT_TRUE(
      all_close(got.inference.targets[1].std_errors, want.inference.targets[1].std_errors, 1e-10));
}

TEST_F(Mpi, MatchesOneProcessOnFilipAndLongley) {
  const auto directory = data_path("nist");
  if (!directory) GTEST_SKIP() << "WARPFIT_DATA is not set";
  for (const auto& [name, rows, features, degree] :
       {std::tuple{"Filip.csv", 82, 1, 10}, {"Longley.csv", 16, 6, 1}}) {
    std::ifstream file(*directory / name);
    file.ignore(1000, '\n');
    x = Table(rows, features);
    y = Table(rows, 1);
    for (Index row = 0; row < rows; ++row) {
      file >> y(row, 0);
      for (Index j = 0; j < features; ++j) file.ignore() >> x(row, j);
    }
    const LeastSquaresOptions options{.degrees = std::vector<Index>(features, degree)};
    const std::vector<double> got = all_terms(fit_shares(options).model);
    const std::vector<double> want =
        all_terms(warpfit::fit_least_squares(cpu, x.view(), y.view(), options).model);
    for (std::size_t j = 0; j < want.size(); ++j) EXPECT_NEAR(got[j] / want[j], 1, 1e-12) << name;
  }
}

TEST_F(Mpi, TakesEmptyShardsButNotOnlyThose) {
  const InputView none;
  const auto got = is_last() ? mpi::fit_least_squares(world, cpu, x.view(), y.view())
                             : mpi::fit_least_squares(world, cpu, none, none);
  EXPECT_TRUE(same_answer(got, warpfit::fit_least_squares(cpu, x.view(), y.view()), 1e-12));
  EXPECT_THAT(
      shared_message<InvalidArgument>([&] { mpi::fit_least_squares(world, cpu, none, none); }),
      HasSubstr("no rows"));
}

TEST_F(Mpi, RaisesOneRanksBadValueEverywhereAndGoesOn) {
  Table mine = share(x);
  if (is_last()) mine(7, 2) = kInfinity;
  try {
    mpi::fit_least_squares(world, cpu, mine.view(), share(y).view());
    ADD_FAILURE() << "nothing was thrown";
  } catch (const NonFiniteValue& error) {
    EXPECT_THAT(error.what(), StartsWith(last_rank() + ": "));
    EXPECT_EQ(error.row(), 7);
    EXPECT_EQ(error.column(), 2);
  }
  EXPECT_EQ(fit_shares().rows_used, x.rows());
}

TEST_F(Mpi, RaisesTheErrorOfTheLowestRankWithItsType) {
  const auto throw_from_the_middle_on = [&](const auto& error) {
    return [=, this] {
      mpi::together(world, [&] {
        if (rank >= ranks / 2) throw error;
      });
    };
  };
  const std::string want = "rank " + std::to_string(ranks / 2) + ": bad";
  EXPECT_EQ(shared_message<FileError>(throw_from_the_middle_on(FileError("bad"))), want);
  EXPECT_EQ(shared_message<DeviceError>(throw_from_the_middle_on(DeviceError("bad"))), want);
  EXPECT_EQ(shared_message<NegativeWeight>(throw_from_the_middle_on(NegativeWeight("bad", 1))),
            want);
  EXPECT_EQ(shared_message<std::runtime_error>(throw_from_the_middle_on(std::logic_error("bad"))),
            want);
  EXPECT_THAT(shared_message<std::runtime_error>(throw_from_the_middle_on(1)),
              HasSubstr("unknown"));
  EXPECT_THROW(mpi::merge(MPI_COMM_NULL, Accumulator()), InvalidArgument);
}

TEST_F(Mpi, RejectsOtherColumnsOnAnyOneRank) {
  for (int odd = 0; odd < ranks && ranks > 1; ++odd) {
    Table mine = Table::random(x.rows(), rank == odd ? 5 : 6);
    const std::string widths = shared_message<InvalidArgument>(
        [&] { mpi::accumulate(world, cpu, mine.view(), y.view()); });
    EXPECT_THAT(widths, HasSubstr("rank " + std::to_string(odd)));
    EXPECT_THAT(widths, HasSubstr("features"));

    const AccumulatorOptions names{.target_names = {"a", rank == odd ? "c" : "b"}};
    EXPECT_THAT(shared_message<InvalidArgument>(
                    [&] { mpi::accumulate(world, cpu, x.view(), y.view(), {}, names); }),
                HasSubstr("'c'"));
    const SourceColumn city{"city", rank == odd ? Kind::number : Kind::text};
    EXPECT_THAT(shared_message<InvalidArgument>([&] { mpi::agree_on_columns(world, {city}); }),
                HasSubstr("'city' (numbers)"));
  }
}

TEST_F(Mpi, AgreesOnLevels) {
  std::vector<SourceColumn> want{{"age"}, {"city", Kind::text}};
  std::vector<SourceColumn> mine = want;
  mine[1].levels = {"z", std::to_string(rank)};
  if (rank == 2) mine.clear();
  for (int r = 0; r < ranks; ++r) {
    if (r != 2) want[1].levels.push_back(std::to_string(r));
  }
  want[1].levels.emplace_back("z");
  EXPECT_EQ(mpi::agree_on_columns(world, mine), want);
}

TEST_F(Mpi, KeepsToTheCallersCommunicatorAndLeavesItsMessagesAlone) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(world, rank % 2, rank, &half);
  int place = 0;
  MPI_Comm_rank(half, &place);
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
  EXPECT_EQ(mpi::accumulate(half, cpu, x.view(), y.view()).rows_used(),
            x.rows() * ((ranks + 1 - rank % 2) / 2));
  MPI_Send(&rank, 1, MPI_INT, place, 0, half);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, rank);
  MPI_Comm_free(&half);
}

TEST_F(Mpi, SweepsOnTheGpuOfItsLocalRank) {
  const auto gpus = static_cast<int>(list_devices().gpus.size());
  Context context = mpi::make_context(world);
  EXPECT_EQ(context.device(), gpus == 0 ? Device::cpu() : Device::cuda(rank % gpus));
  const auto got = mpi::fit_least_squares(world, context, context.upload(share(x).view()),
                                          context.upload(share(y).view()));
  EXPECT_TRUE(same_answer(got, fit_shares(), 1e-12));

  const Device device = is_last() ? Device::cuda(gpus) : Device::cpu();
  EXPECT_THAT(shared_message<DeviceError>([&] { mpi::make_context(world, device); }),
              StartsWith(last_rank()));
}

}  // namespace
}  // namespace warpfit::testing

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
