#include <gmock/gmock.h>

#include "runtime/backends.hpp"
#include "support/compare.hpp"
#include "support/random_model.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using View = MatrixView<double>;

class BadArguments : public ::testing::Test {
 protected:
  std::string fit_error(const InputView& bad_x, const InputView& bad_y,
                        const LeastSquaresOptions& options = {}) {
    return message_of<InvalidArgument>([&] { fit_least_squares(context, bad_x, bad_y, options); });
  }

  // No error may leave the context unusable.
  void TearDown() override {
    auto good_x = TestMatrix<double>::random(10, 3);
    EXPECT_EQ(fit_least_squares(context, good_x.view(), noisy_targets(good_x, 1).view()).rank, 4);
  }

  Context context{Device::cpu()};
  TestMatrix<double> x = TestMatrix<double>::random(10, 3);
  TestMatrix<double> y = noisy_targets(x, 1);
  double* data = x.storage().data();
};

TEST_F(BadArguments, ShapesThatDisagree) {
  EXPECT_EQ(fit_error(x.view(), View::column(data, 9)), "x has 10 rows but y has 9");
  EXPECT_EQ(fit_error(x.view(), TestMatrix<float>(10, 1).view()), "x is float64 but y is float32");
  EXPECT_EQ(fit_error(x.view(), View::column(data, 10, Memory::device)),
            "x is in host memory but y is in device memory");
  EXPECT_EQ(fit_error(x.view(), View::row_major(data, 10, 0)), "y has no columns");
}

TEST_F(BadArguments, ViewsThatDescribeNoMemory) {
  EXPECT_EQ(fit_error(View::row_major(data, 10, -3), y.view()), "x has a negative size: 10 x -3");
  EXPECT_EQ(fit_error(View::row_major(nullptr, 10, 3), y.view()), "x has a null pointer");
  EXPECT_EQ(fit_error(View::column_major(data, 10, 3, 9), y.view()),
            "x has a stride of 9, less than its 10 rows");
  EXPECT_THAT(fit_error(View::row_major(data, 10, 3, Index{1} << 60), y.view()),
              HasSubstr("no memory can hold"));
  const std::vector<double*> pointers{data, nullptr};
  EXPECT_EQ(fit_error(View::columns(pointers, 10), y.view()), "x has a null pointer");
  EXPECT_THAT(fit_error(View::columns(std::span(pointers).first(1), Index{1} << 62), y.view()),
              HasSubstr("no memory can hold"));
  InputView misaligned = y.view();
  misaligned.data = reinterpret_cast<char*>(data) + 4;
  EXPECT_THAT(fit_error(x.view(), misaligned), HasSubstr("not aligned for float64"));
}

TEST_F(BadArguments, DeviceMemoryOnTheCpu) {
  EXPECT_THAT(fit_error(x.view_at(data, Memory::device), View::column(data, 10, Memory::device)),
              HasSubstr("device memory"));
}

TEST_F(BadArguments, TooManyColumns) {
  EXPECT_THAT(fit_error(View::row_major(data, 10, kMaxColumns), y.view()),
              HasSubstr("limit is 16384"));
}

TEST_F(BadArguments, NoRowThatCounts) {
  EXPECT_EQ(fit_error(View::row_major(data, 0, 3), View::column(data, 0)), "x has no rows");
  std::vector<double> zeros(10);
  EXPECT_THAT(fit_error(x.view(), y.view(), {.weights = View::column(zeros.data(), 10)}),
              HasSubstr("all weights are zero"));
  for (Index row = 0; row < 10; ++row) y(row, 0) = kNaN;
  EXPECT_THAT(fit_error(x.view(), y.view(), {.missing = Missing::drop_row}),
              HasSubstr("10 have a missing value"));
}

TEST_F(BadArguments, Weights) {
  std::vector<double> weights(10, 1.0);
  const auto error = [&](Missing missing = Missing::error) {
    return fit_error(x.view(), y.view(),
                     {.missing = missing, .weights = View::column(weights.data(), 10)});
  };
  weights[2] = 0;
  x(2, 1) = kNaN;
  EXPECT_THAT(error(), HasSubstr("x has a missing value (NaN) at row 2"));
  weights[8] = -1e-300;
  EXPECT_EQ(error(), "weights has a negative value at row 8 (counting from 0)");
  weights[6] = kInfinity;
  weights[4] = kNaN;
  EXPECT_THAT(error(), HasSubstr("weights has a missing value (NaN) at row 4"));
  EXPECT_THAT(error(Missing::drop_row), HasSubstr("weights has an infinity at row 6"));
  EXPECT_EQ(fit_error(x.view(), y.view(), {.weights = x.view()}),
            "weights has 3 columns; it must have one");
  EXPECT_EQ(fit_error(x.view(), y.view(), {.weights = View::column(data, 9)}),
            "x has 10 rows but weights has 9");
}

TEST_F(BadArguments, Degrees) {
  EXPECT_EQ(fit_error(x.view(), y.view(), {.degrees = {2}}), "there are 1 degrees for 3 features");
  EXPECT_THAT(fit_error(x.view(), y.view(), {.degrees = {1, 0, 1}}), HasSubstr("from 1 to 32"));
  TestMatrix<double> wide(10, 600);
  EXPECT_THAT(fit_error(wide.view(), y.view(), {.degrees = std::vector<Index>(600, 32)}),
              HasSubstr("19200 terms"));
}

TEST_F(BadArguments, TheFirstValueThatIsNotFinite) {
  x(6, 1) = kInfinity;
  y(4, 0) = kNaN;
  try {
    fit_least_squares(context, x.view(), y.view());
    FAIL() << "nothing was thrown";
  } catch (const NonFiniteValue& error) {
    EXPECT_EQ(error.row(), 4);
    EXPECT_EQ(error.column(), 3);
  }
  EXPECT_THAT(fit_error(x.view(), y.view(), {.missing = Missing::drop_row}),
              HasSubstr("x has an infinity at row 6, column 1"));
  EXPECT_THAT(message_of<NonFiniteValue>([&] {
                root_mean_squared_error(context, random_model(3, 1), x.view(), y.view());
              }),
              HasSubstr("y has a missing value (NaN) at row 4"));
}

TEST_F(BadArguments, AModelThatDoesNotFitTheData) {
  const auto error_with = [&](const LinearModel& model) {
    return message_of<InvalidArgument>([&] { predict(context, model, x.view(), y.view()); });
  };
  EXPECT_EQ(error_with(random_model(2, 1)), "x has 3 columns but the model has 2 features");
  EXPECT_EQ(error_with(random_model(3, 2)), "out has 1 columns but the model has 2 targets");
  EXPECT_THAT(error_with({}), HasSubstr("0 features"));
  LinearModel model = random_model(3, 1);
  model.has_intercept = false;
  EXPECT_THAT(error_with(model), HasSubstr("has_intercept is false"));
  model.coefficients[1] = kNaN;
  EXPECT_THAT(error_with(model), HasSubstr("not finite"));
  model.coefficients.pop_back();
  EXPECT_EQ(error_with(model), "the model has 2 coefficients, not 3");
}

TEST_F(BadArguments, CopiesAndAllocations) {
  const auto copy_error = [&](const OutputView& to) {
    return message_of<InvalidArgument>([&] { context.copy(x.view(), to); });
  };
  EXPECT_EQ(copy_error(y.view()), "from has 3 columns but to has 1");
  EXPECT_THAT(copy_error(View::column_major(data, 10, 3)), HasSubstr("does not transpose"));
  EXPECT_THROW(context.allocate<float>(-1, 2), InvalidArgument);
  EXPECT_THROW(context.allocate<float>(Index{1} << 40, Index{1} << 40), InvalidArgument);
  EXPECT_THROW(context.allocate<float>(1, 1, Layout::column_pointers), InvalidArgument);
  EXPECT_THROW(Context(Device::cpu(), {.threads = -1}), InvalidArgument);
  EXPECT_EQ(
      message_of<InvalidArgument>([&] { context.upload(View::column(nullptr, Index{1} << 55)); }),
      "source has a null pointer");
}

TEST_F(BadArguments, AContextThatWasMovedFrom) {
  Context other = std::move(context);
  EXPECT_EQ(fit_error(x.view(), y.view()), "the context has been moved from");
  EXPECT_THROW(context.synchronize(), InvalidArgument);
  context = std::move(other);
}

TEST(Device, ParsesItsOwnNames) {
  for (const Device device :
       {Device::automatic(), Device::cpu(), Device::cuda(0), Device::cuda(12)}) {
    EXPECT_EQ(Device::parse(device.name()), device);
  }
  EXPECT_EQ(Device::parse("cuda"), Device::cuda(0));
  for (const char* text : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THROW(Device::parse(text), InvalidArgument) << text;
  }
}

TEST(Device, CudaIsAnErrorInABuildWithoutIt) {
  EXPECT_THAT(message_of<DeviceError>([] { const Context gpu(Device::cuda()); }),
              HasSubstr("no CUDA backend"));
  EXPECT_THAT(list_devices().why_no_gpu, HasSubstr("no CUDA backend"));
}

TEST(Device, OnlyLargeWideHostDataRepaysAnUpload) {
  EXPECT_TRUE(fit_repays_upload(2'000'000, 513));
  EXPECT_FALSE(fit_repays_upload(100'000, 513));
  EXPECT_FALSE(fit_repays_upload(10'000'000'000, 33));
}

}  // namespace
}  // namespace warpfit::testing
