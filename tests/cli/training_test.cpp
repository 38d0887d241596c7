#include <cmath>

#include "cli/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ContainsRegex;

using TrainingCommand = ProgramTest;

TEST_F(TrainingCommand, DescendsToTheLeastSquaresAnswer) {
  const Json result = fit(kAutoMpg + " --model gd");
  EXPECT_EQ(result["converged"], true);
  EXPECT_EQ(result["parameters"], 7);
  expect_near(coefficients(result), coefficients(fit(kAutoMpg)), 1e-3);
}

// The gradient of the mean squared error at zero is -2 (13, 31) / 3.
TEST_F(TrainingCommand, TakesOneStepAsGiven) {
  const Json result = fit_text("x,y\n1,2\n2,4\n3,7\n",
                               "--target y --model gd --scale none --learning-rate 0.01 "
                               "--epochs 1");
  expect_near(coefficients(result), {0.26 / 3, 0.62 / 3});
  expect_near(result["history"]["loss"], {23});
  EXPECT_EQ(result["converged"], false);
}

TEST_F(TrainingCommand, PrintsTheLayers) {
  EXPECT_THAT(run("fit " + kAutoMpg + " --model mlp --hidden 5,3 --activation tanh --epochs 1").out,
              ContainsRegex("hidden 1 +6 +5 +tanh +35\n.*hidden 2 +5 +3 +tanh +18\n"
                            ".*output +3 +1 +identity +4\n.*Parameters +57"));
}

TEST_F(TrainingCommand, BeatsLeastSquaresOnAutoMpgAndPredictsInRawUnits) {
  const Json result = fit(kAutoMpg + " --model mlp --test-split 0.2 --save model");
  EXPECT_LT(result["targets"][0]["rmse"]["test"], 3.0);
  const Numbers mpg =
      predictions(run("predict model " + source_path("examples/auto-mpg.csv").string()).out);
  ASSERT_EQ(mpg.size(), 392);
  EXPECT_NEAR(mpg[0], 18, 3);
}

TEST_F(TrainingCommand, ResumesAsIfItHadNotStopped) {
  const std::string flags = " --model mlp --hidden 4 --epochs ";
  fit(kAutoMpg + flags + "5 --save whole");
  fit(kAutoMpg + flags + "2 --save part");
  const std::string again =
      source_path("examples/auto-mpg.csv").string() + " --model mlp --resume part --epochs 3 ";
  fit(again + "--target mpg --save part");
  EXPECT_EQ(read("part"), read("whole"));
  expect_failure(run("fit " + again + "--target origin"), {"--target mpg"});
}

TEST_F(TrainingCommand, StopsEarlyOnTheValidationLoss) {
  const Json result =
      fit(kAutoMpg +
          " --model mlp --hidden 8 --epochs 5000 --patience 3 --validation-split 0.2 "
          "--learning-rate 0.05");
  EXPECT_EQ(result["stopped"], "early_stop");
  EXPECT_EQ(result["history"]["val_loss"].size(), result["best_epoch"].get<int>() + 3);
}

TEST_F(TrainingCommand, SavesNothingWhenItDiverges) {
  write("model", "older");
  for (const char* model : {"gd", "mlp --optimizer sgd"}) {
    expect_failure(
        run("fit " + kAutoMpg + " --scale none --learning-rate 10 --save model --model " + model),
        {"diverged", "learning rate"}, 3);
  }
  EXPECT_EQ(read("model"), "older");
}

// script(1) gives it a terminal.
TEST_F(TrainingCommand, ShowsProgressOnATerminalAndStopsAtCtrlC) {
  write("model", "older");
  write("train.sh", "timeout -s INT 1.5 '" + program_path(program()).string() + "' fit " +
                        kAutoMpg + " --model mlp --epochs 10000000 --save model");
  const Outcome outcome = shell("script -qec 'sh train.sh' /dev/null");
  EXPECT_EQ(outcome.status, 124);
  EXPECT_THAT(outcome.out, ContainsRegex("Training .* epoch [0-9]+ of 10000000  loss "));
  EXPECT_EQ(read("model"), "older");
  EXPECT_EQ(entries(), 2);
}

TEST_F(TrainingCommand, RejectsBadUsage) {
  const std::pair<const char*, Words> cases[] = {
      {"--epochs 5", {"--epochs", "--model gd or mlp"}},
      {"--model gd --hidden 4", {"--hidden", "--model mlp"}},
      {"--model gd --weights origin", {"--weights", "--model ols, ridge"}},
      {"--model mlp --no-intercept", {"--no-intercept"}},
      {"--model mlp --hidden 4,0", {"--hidden", "'0'"}},
      {"--model mlp --hidden 1000000,1000000", {"memory"}},
      {"--model mlp --batch-size 0", {"--batch-size"}},
      {"--model mlp --learning-rate 0", {"--learning-rate"}},
      {"--model mlp --momentum 0.9", {"--momentum", "--optimizer sgd"}},
      {"--model gd --beta1 0.5", {"--optimizer adam"}},
      {"--model gd --huber-delta 2", {"--loss huber"}},
      {"--model gd --decay 2", {"--schedule"}},
      {"--model mlp --validation-split 0.0001", {"--validation-split", "empty"}},
      {"--model mlp --resume model", {"--features", "--resume"}}};
  for (const auto& [flags, words] : cases) {
    SCOPED_TRACE(flags);
    expect_failure(run("fit " + kAutoMpg + " " + flags), words);
  }
}

}  // namespace
}  // namespace warpfit::testing
