#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/paths.hpp"
#include "support/temporary_directory.hpp"

namespace warpfit::testing {

using Json = nlohmann::json;
using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

/// The arguments of the README's fit.
inline const std::string kAutoMpg =
    "'" + source_path("examples/auto-mpg.csv").string() +
    "' --target mpg --features cylinders,displacement,horsepower,weight,acceleration,model_year";

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the program in a scratch directory.
class ProgramTest : public ::testing::Test, protected TemporaryDirectory {
 protected:
  virtual const char* program() const { return "warpfit"; }

  /// A shell command, in which `warpfit` is the program.
  Outcome shell(const std::string& command) const;
  Outcome run(const std::string& arguments) const { return shell("warpfit " + arguments); }
  /// The JSON of a fit that must succeed.
  Json fit(const std::string& arguments) const;
  /// The same, of this text as data.csv.
  Json fit_text(std::string_view text, const std::string& flags = "--target y") const;
};

Numbers coefficients(const Json& result, int target = 0);
/// The numbers on the lines of a CSV after its header.
Numbers predictions(const std::string& csv);

void expect_near(const Numbers& actual, const Numbers& expected, double tolerance = 1e-9);
/// The status, nothing on standard output, and each of the words on standard error.
void expect_failure(const Outcome& outcome, const Words& words, int status = 2);

}  // namespace warpfit::testing
