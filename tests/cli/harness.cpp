#include "cli/harness.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>

namespace warpfit::testing {

Outcome ProgramTest::shell(const std::string& command) const {
  const TemporaryDirectory captured;
  const std::string directory = captured.path().string();
  const std::string script = "warpfit() { '" + program_path(program()).string() +
                             "' \"$@\"; }; cd '" + path().string() + "' && (" + command +
                             ") </dev/null >'" + directory + "/out' 2>'" + directory + "/err'";
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, captured.read("out"), captured.read("err")};
}

Json ProgramTest::fit(const std::string& arguments) const {
  const Outcome outcome = run("fit --json " + arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return Json::parse(outcome.out);
}

Json ProgramTest::fit_text(std::string_view text, const std::string& flags) const {
  write("data.csv", text);
  return fit("data.csv " + flags);
}

Numbers coefficients(const Json& result, int target) {
  return result.at("targets").at(target).at("coefficients").get<Numbers>();
}

Numbers predictions(const std::string& csv) {
  std::string cells = csv.substr(csv.find('\n'));
  std::ranges::replace(cells, ',', ' ');
  std::istringstream stream(cells);
  Numbers numbers;
  for (double number = 0; stream >> number;) numbers.push_back(number);
  return numbers;
}

void expect_near(const Numbers& actual, const Numbers& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i], expected[i], tolerance * (expected[i] == 0 ? 1 : std::abs(expected[i])))
        << "at " << i;
  }
}

void expect_failure(const Outcome& outcome, const Words& words, int status) {
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  for (const std::string& word : words) EXPECT_THAT(outcome.err, ::testing::HasSubstr(word));
}

}  // namespace warpfit::testing
