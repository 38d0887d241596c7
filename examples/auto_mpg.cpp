// Fuel use from six of a car's specifications: least squares, then a 64-32-1 network.
// Run it in this directory, or give it the path of auto-mpg.csv.
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>
#include <warpfit/warpfit.hpp>

namespace {

constexpr warpfit::Index kColumns = 7;  // Miles per gallon, then the features.

// Row by row, in a random order.
std::vector<double> read_shuffled_cars(const char* path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  if (lines.empty()) return {};
  lines.erase(lines.begin());
  std::ranges::shuffle(lines, std::mt19937(0));
  std::vector<double> values;
  for (const std::string& line : lines) {
    std::istringstream cells(line);
    for (warpfit::Index column = 0; column < kColumns; ++column) {
      (cells >> values.emplace_back()).ignore();
    }
  }
  return values;
}

// The features and the target of some rows.
auto part(const std::vector<double>& cars, warpfit::Index first, warpfit::Index rows) {
  using View = warpfit::MatrixView<const double>;
  const double* start = cars.data() + first * kColumns;
  return std::array{View::row_major(start + 1, rows, kColumns - 1, kColumns),
                    View::row_major(start, rows, 1, kColumns)};
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<double> cars = read_shuffled_cars(argc > 1 ? argv[1] : "auto-mpg.csv");
  if (cars.empty()) {
    std::fputs("cannot read auto-mpg.csv\n", stderr);
    return 2;
  }
  const warpfit::Index rows = std::ssize(cars) / kColumns;
  const warpfit::Index held_out = rows / 5;
  const auto [x, y] = part(cars, held_out, rows - held_out);
  const auto test = part(cars, 0, held_out);

  warpfit::Context context;
  const auto test_error = [&](const char* name, const auto& model) {
    const double rmse = warpfit::root_mean_squared_error(context, model, test[0], test[1])[0];
    std::printf("%-22s test RMSE %.2f mpg\n", name, rmse);
    return rmse;
  };
  const double linear =
      test_error("least squares", warpfit::fit_least_squares(context, x, y).model);

  // The defaults are 64-32-1 with ReLU, Adam, batches of 32 and 100 epochs.
  warpfit::NetworkOptions defaults;
  defaults.training.validation_fraction = 0.2;
  warpfit::NetworkOptions raw_target = defaults;
  raw_target.training.target_scaling = warpfit::Scaling::none;
  const double raw =
      test_error("network, raw target", warpfit::fit_network(context, x, y, raw_target).model);
  const double scaled =
      test_error("network, the defaults", warpfit::fit_network(context, x, y, defaults).model);
  return raw < linear && scaled < linear ? 0 : 1;
}
