#include <gmock/gmock.h>

#include <cmath>

#include "support/fits.hpp"
#include "support/paths.hpp"
#include "support/temporary_directory.hpp"
#include "warpfit/error.hpp"
#include "warpfit/inference.hpp"

namespace warpfit::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Stream : public ::testing::Test {
 protected:
  LeastSquaresFit careful(LeastSquaresOptions options = {}) {
    options.form = Form::careful;
    return fit_least_squares(cpu, x.view(), y.view(), options);
  }
  LeastSquaresFit streamed(Index chunk_rows, const AccumulatorOptions& options = {}) {
    return accumulate(cpu, x, y, chunk_rows, options).solve(cpu);
  }

  Context cpu{Device::cpu()};
  TestMatrix<double> x = TestMatrix<double>::random(3000, 9);
  TestMatrix<double> y = noisy_targets(x, 2);
};

TEST_F(Stream, GivesTheWholeFitAtAnyChunkSize) {
  for (const bool intercept : {true, false}) {
    for (const Index rows : {1, 7, 500, 3000}) {
      const LeastSquaresFit got = streamed(rows, {.intercept = intercept});
      EXPECT_TRUE(same_answer(got, careful({.intercept = intercept}), 1e-13)) << rows;
      EXPECT_EQ(got.rows_used, 3000);
      EXPECT_GE(got.digits, 13);
    }
  }
}

TEST_F(Stream, StaysFastWhenAColumnIsConstantInAChunk) {
  for (Index row = 0; row < x.rows(); ++row) {
    x(row, 2) = row % 1700 == 3 ? 1 : 0;
    x(row, 5) = row < 1000 ? 0.1 : 0.3;
  }
  const LeastSquaresFit got = streamed(500);
  EXPECT_EQ(got.form, Form::fast);
  EXPECT_TRUE(same_answer(got, careful(), 1e-13));
}

TEST_F(Stream, LetsAChunkWithFewerRowsThanColumnsStandOnTheRowsBeforeIt) {
  Accumulator stream;
  stream.add(cpu, some_rows(x, 0, 1000), some_rows(y, 0, 1000));
  for (Index first = 1000; first < x.rows(); first += 5) {
    stream.add(cpu, some_rows(x, first, 5), some_rows(y, first, 5));
  }
  EXPECT_EQ(stream.solve(cpu).form, Form::fast);
  EXPECT_TRUE(same_answer(stream.solve(cpu), careful(), 1e-13));
}

TEST_F(Stream, KeepsAColumnThatIsAliasedOnlyInSomeChunks) {
  for (Index row = 0; row < 2500; ++row) x(row, 1) = x(row, 2) + 2 * x(row, 3);
  const LeastSquaresFit got = streamed(500);
  EXPECT_EQ(got.form, Form::refined);
  EXPECT_TRUE(same_answer(got, careful(), 1e-13));
}

TEST_F(Stream, FindsAnAliasedColumnOverThousandsOfMerges) {
  for (Index row = 0; row < x.rows(); ++row) {
    x(row, 0) = 0.1 * static_cast<double>(row);
    x(row, 4) = 0.3 * x(row, 0) - x(row, 1);
  }
  for (const Index rows : {1, 500}) {
    const Accumulator once = accumulate(cpu, x, y, rows);
    Accumulator many = once;
    for (int copy = 1; copy < 5000; ++copy) many.merge(once);
    EXPECT_THAT(many.solve(cpu).aliased, ElementsAre(4));
    EXPECT_TRUE(same_answer(many.solve(cpu), careful(), 1e-13));
    EXPECT_LT(many.serialize().size(), 2 * once.serialize().size());
  }
}

TEST_F(Stream, SurvivesAnOutlierThatComesFirstAndUnitsThatChange) {
  x(0, 0) = 1e12;
  for (Index row = 0; row < x.rows(); ++row)
    x(row, 1) *= row < 1000 ? 0 : (row < 2000 ? 1e-200 : 1e-190);
  for (const Index rows : {1, 500}) {
    const LinearModel got = streamed(rows).model;
    const LinearModel want = careful().model;
    for (std::size_t j = 0; j < want.coefficients.size(); ++j) {
      EXPECT_NEAR(got.coefficients[j] / want.coefficients[j], 1, 1e-11) << rows << ", " << j;
    }
  }
}

TEST_F(Stream, SaysWhenAHugeValueHasDrownedTheOtherTerms) {
  for (Index row = 0; row < x.rows(); ++row) x(row, 0) = row == 7 ? 1 : 0;
  y(7, 0) = 1e37;
  EXPECT_EQ(streamed(500).status, FitStatus::inaccurate);
  y(7, 0) = 1e24;
  EXPECT_THAT(streamed(500).digits, DoubleNear(7, 4));
  EXPECT_GE(fit_least_squares(cpu, x.view(), y.view()).digits, 14);
}

TEST_F(Stream, GivesNoRmseThatAHugeValueHasDrowned) {
  for (const bool mostly_zeros : {false, true}) {
    for (Index row = 0; row < x.rows(); ++row) {
      x(row, 0) = row == 7 ? 1 : 0;
      if (mostly_zeros && row % 10 != 1) y(row, 0) = 0;
    }
    for (const double outlier : {1e6, 1e12, 1e15, 1e18, 1e20, 1e24}) {
      y(7, 0) = outlier;
      const LeastSquaresFit whole = fit_least_squares(cpu, x.view(), y.view());
      const LeastSquaresFit got = streamed(500);
      EXPECT_EQ(got.status, FitStatus::ok);
      EXPECT_NEAR(got.rmse[1] / whole.rmse[1], 1, 1e-12);
      EXPECT_NEAR(whole.rmse[0] / careful().rmse[0], 1, 1e-9);
      const double error = infer(got).targets[0].std_errors[2];
      if (outlier <= 1e12) {
        EXPECT_NEAR(error / infer(whole).targets[0].std_errors[2], 1, 1e-6) << outlier;
      } else {
        EXPECT_TRUE(std::isnan(got.rmse[0]) && std::isnan(error)) << outlier;
        EXPECT_FALSE(infer(got).uncertainty);
      }
    }
  }
}

TEST_F(Stream, KeepsTheRmseOfAnExactFit) {
  for (Index row = 0; row < x.rows(); ++row) {
    x(row, 0) = row % 10 == 1 ? 1 : 0;
    y(row, 0) = 0.3 * x(row, 0);
    y(row, 1) = 0.1 * x(row, 1) - x(row, 2) + 2;
  }
  for (const Index rows : {7, 500}) {
    EXPECT_THAT(streamed(rows).rmse, ElementsAre(DoubleNear(0, 1e-14), DoubleNear(0, 1e-14)));
  }
}

TEST_F(Stream, ClaimsNoDigitsThatAHugeWeightHides) {
  TestMatrix<double> weights = counting_weights<double>(x.rows());
  for (Index row = 0; row < x.rows(); ++row) x(row, 0) = row == 7 ? 1 : 0;
  weights(7, 0) = 1;
  weights(1000, 0) = weights(2000, 0) = 1e22;
  for (const double outlier : {1e20, 1e25, 1e30, 1e35}) {
    y(7, 0) = outlier;
    Accumulator stream;
    stream.add(cpu, x.view(), y.view(), weights.view());
    const LeastSquaresFit got = stream.solve(cpu);
    if (got.status == FitStatus::inaccurate) continue;
    EXPECT_NEAR(got.model.coefficient(0, 1),
                careful({.weights = weights.view()}).model.coefficient(0, 1),
                std::pow(10, 1 - got.digits));
  }
}

TEST_F(Stream, GoesOnFromANearlyExactFit) {
  for (Index row = 0; row < x.rows(); ++row) {
    y(row, 0) = 1 + x(row, 0) - 2 * x(row, 1) + 1e-8 * std::sin(static_cast<double>(row * row));
  }
  const LeastSquaresFit first =
      fit_least_squares(cpu, some_rows(x, 0, 2000), some_rows(y, 0, 2000));
  EXPECT_EQ(first.form, Form::fast);
  Accumulator stream(first);
  stream.add(cpu, some_rows(x, 2000, 1000), some_rows(y, 2000, 1000));
  EXPECT_NEAR(stream.solve(cpu).rmse[0] / careful().rmse[0], 1, 1e-7);
  EXPECT_TRUE(same_answer(stream.solve(cpu), careful(), 1e-13));
}

TEST_F(Stream, SolvesWideChunksInFloat64UnlessThatLosesDigits) {
  x = TestMatrix<double>::random(1100, 140);
  y = noisy_targets(x, 2);
  for (Index row = 0; row < x.rows(); ++row) x(row, 3) = 5;
  EXPECT_EQ(streamed(980).form, Form::fast);
  EXPECT_TRUE(same_answer(streamed(980), careful(), 1e-12));
  for (Index row = 0; row < x.rows(); ++row) x(row, 9) = x(row, 8) + 1e-6 * x(row, 9);
  EXPECT_NEAR(streamed(980).model.coefficient(0, 9) / careful().model.coefficient(0, 9), 1, 1e-12);
}

TEST_F(Stream, TakesWeightsMissingValuesAndEmptyChunks) {
  TestMatrix<double> weights = counting_weights<double>(x.rows());
  for (Index row = 0; row < 600; ++row) weights(row, 0) = 0;
  for (Index row = 600; row < 1200; ++row) weights(row, 0) *= 1e6;
  for (Index row = 2400; row < x.rows(); ++row) weights(row, 0) = 1;
  x(700, 3) = weights(1900, 0) = y(2999, 1) = kNaN;
  Accumulator stream({.missing = Missing::drop_row});
  stream.add(cpu, some_rows(x, 0, 0), some_rows(y, 0, 0));
  for (Index first = 0; first < 2400; first += 600) {
    stream.add(cpu, some_rows(x, first, 600), some_rows(y, first, 600),
               some_rows(weights, first, 600));
  }
  stream.add(cpu, some_rows(x, 2400, 600), some_rows(y, 2400, 600));
  const LeastSquaresFit want = careful({.missing = Missing::drop_row, .weights = weights.view()});
  EXPECT_TRUE(same_answer(stream.solve(cpu), want, 1e-13));
  EXPECT_EQ(stream.rows_used(), want.rows_used);
  EXPECT_EQ(stream.rows_dropped(), 3);
}

TEST_F(Stream, GoesOnFromAFit) {
  for (Index row = 0; row < x.rows(); ++row) x(row, 4) = 0.3 * x(row, 0) - x(row, 1);
  Accumulator stream(fit_least_squares(cpu, some_rows(x, 0, 2000), some_rows(y, 0, 2000)));
  stream.add(cpu, some_rows(x, 2000, 1000), some_rows(y, 2000, 1000));
  EXPECT_TRUE(same_answer(stream.solve(cpu), careful(), 1e-13));
}

TEST_F(Stream, IsUnchangedByAChunkThatItRejects) {
  Accumulator stream = accumulate(cpu, x, y, 1000);
  const std::string before = stream.serialize();
  TestMatrix<double> weights = counting_weights<double>(x.rows());
  weights(5, 0) = -1;
  EXPECT_THROW(stream.add(cpu, x.view(), y.view(), weights.view()), NegativeWeight);
  EXPECT_EQ(message_of<InvalidArgument>([&] { stream.add(cpu, y.view(), y.view()); }),
            "the accumulator has 9 features and 2 targets, but the chunk has 2 and 2");
  x(2999, 8) = kInfinity;
  EXPECT_THROW(stream.add(cpu, x.view(), y.view()), NonFiniteValue);
  EXPECT_EQ(stream.serialize(), before);
}

TEST_F(Stream, RejectsToMergeOtherColumnsOrToSolveNothing) {
  const auto merge_error = [](const AccumulatorOptions& mine, const AccumulatorOptions& theirs) {
    return message_of<InvalidArgument>([&] { Accumulator(mine).merge(Accumulator(theirs)); });
  };
  EXPECT_THAT(merge_error({.feature_names = {"a", "b"}}, {.feature_names = {"a", "c"}}),
              HasSubstr("feature 1 (counting from 0) is 'b' in one and 'c' in the other"));
  EXPECT_THAT(merge_error({.target_names = {"y"}}, {}), HasSubstr("'y' in one and absent"));
  EXPECT_THAT(merge_error({.degrees = {2, 1}}, {.degrees = {1, 2}}), HasSubstr("degrees differ"));
  EXPECT_THAT(merge_error({.intercept = false}, {}), HasSubstr("intercept"));
  EXPECT_THAT(merge_error({.source_columns = {{"a"}}}, {}), HasSubstr("source columns"));
  EXPECT_THROW(accumulate(cpu, x, y, 3000).merge(accumulate(cpu, y, y, 3000)), InvalidArgument);
  EXPECT_THROW(accumulate(cpu, x, y, 3000, {.feature_names = {"a"}}), InvalidArgument);
  EXPECT_THROW(Accumulator().solve(cpu), InvalidArgument);
}

TEST_F(Stream, SavesAndLoadsBitForBit) {
  const TemporaryDirectory directory;
  const AccumulatorOptions options{.missing = Missing::drop_row,
                                   .degrees = {1, 2, 1, 1, 1, 1, 1, 1, 3},
                                   .target_names = {"p", "q"}};
  for (Accumulator stream : {Accumulator(options), accumulate(cpu, x, y, 700, options)}) {
    stream.save(directory.path() / "saved");
    Accumulator loaded = Accumulator::load(directory.path() / "saved");
    stream.add(cpu, x.view(), y.view());
    loaded.add(cpu, x.view(), y.view());
    EXPECT_EQ(loaded.serialize(), stream.serialize());
    EXPECT_EQ(loaded.solve(cpu).model, stream.solve(cpu).model);
    EXPECT_THAT(loaded.solve(cpu).model.target_names, ElementsAre("p", "q"));
  }
  EXPECT_THROW(Accumulator::deserialize(directory.read("saved").substr(0, 900)), FileError);
  EXPECT_THROW(Accumulator::deserialize(serialize(careful().model)), FileError);
}

TEST_F(Stream, OpensTheSampleFile) {
  // The rows (0, 0), (1, 1), (2, 1) and (3, 3), in two chunks.
  const LinearModel model =
      Accumulator::load(source_path("tests/unit/data/version-2.accumulator")).solve(cpu).model;
  EXPECT_THAT(all_terms(model), ElementsAre(-0.1, 0.9));
  EXPECT_THAT(model.feature_names, ElementsAre("x"));
}

}  // namespace
}  // namespace warpfit::testing
