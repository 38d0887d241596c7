#include "workloads/training_data.hpp"

#include <fstream>
#include <sstream>

#include "directories.hpp"
#include "synthetic.hpp"
#include "warpfit/error.hpp"

namespace warpfit::bench {
namespace {

/// target(the data, its x of a row, the row, which target) gives y.
template <class TargetOf>
TrainingData drawn(const Input& input, TargetOf target) {
  const Synthetic synthetic(input);
  TrainingData data{input, std::min<Index>(input.rows, 20'000)};
  data.values.resize((input.rows + data.test_rows) * input.columns());
  for (Index row = 0; row < input.rows + data.test_rows; ++row) {
    double* values = &data.values[row * input.columns()];
    for (Index j = 0; j < input.features; ++j) values[j] = synthetic.x(row, j);
    for (Index t = 0; t < input.targets; ++t) {
      values[input.features + t] = target(synthetic, values, row, t);
    }
  }
  return data;
}

}  // namespace

TrainingData linear_data(const Input& input) {
  return drawn(input, [](const Synthetic& data, const double* /*x*/, Index row, Index target) {
    return data.y(row, target);
  });
}

TrainingData curved_data(const Input& input) {
  return drawn(input, [](const Synthetic& data, const double* x, Index row, Index target) {
    const Index features = data.shape.features;
    double sum = data.error(row, target) / 4;
    for (Index j = 0; j < features; ++j) {
      const Index next = (j + 1) % features;
      sum += Synthetic::coefficient(target, j) * (x[j] - Synthetic::offset(j) - 0.5) *
             (4 * (x[next] - Synthetic::offset(next)) - 1);
    }
    return sum;
  });
}

TrainingData auto_mpg(const Input& input) {
  const std::filesystem::path path = share_directory() / "auto-mpg.csv";
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw FileError("cannot read " + path.string());
  TrainingData data{input};
  std::vector<double> held_out;
  for (Index row = 1; std::getline(file, line); ++row) {
    std::vector<double>& to = row % 5 == 0 ? held_out : data.values;
    std::istringstream fields(line);
    double mpg = 0;
    fields >> mpg;
    for (Index j = 0; j < input.features; ++j) fields.ignore() >> to.emplace_back();
    to.push_back(mpg);
  }
  data.values.resize(input.rows * input.columns());
  data.values.insert(data.values.end(), held_out.begin(), held_out.end());
  data.test_rows = std::ssize(held_out) / input.columns();
  return data;
}

}  // namespace warpfit::bench
