#include "cuda/predictor.hpp"

#include <algorithm>
#include <numeric>

namespace warpfit::cuda {

DeviceModel Predictor::send(const LinearModel& model, std::span<const double> error_scales) {
  // One table, so that a small model costs one launch.
  std::vector<double> numbers = model.coefficients;
  numbers.insert(numbers.end(), model.intercepts.begin(), model.intercepts.end());
  numbers.insert(numbers.end(), error_scales.begin(), error_scales.end());
  const double* table = arguments_.send<double>(numbers);
  const double* intercepts = table + model.coefficients.size();
  return {table, intercepts, intercepts + model.targets,
          model.degrees.empty() ? nullptr : arguments_.send<Index>(model.degrees), model.terms()};
}

void Predictor::predict(const LinearModel& model, const InputView& x, const OutputView& out) {
  const DeviceModel on_device = send(model);
  uploader_.transform(x, out, [&](const Chunk& chunk) {
    check(cuda::predict(gpu_.queue(), on_device, chunk.data), "the predict kernel");
  });
}

std::vector<double> Predictor::squared_errors(const LinearModel& model, const Dataset& data,
                                              std::span<const double> scale) {
  const DeviceModel on_device = send(model, scale);
  const Index count = error_partials(gpu_.queue());
  // Each block adds to one value in pinned memory, which saves a fill and a copy.
  const Index size = count * (model.targets + data.weights.cols);
  const std::span partials(partials_.reserve<double>(size), size);
  std::ranges::fill(partials, 0.0);
  uploader_.read(data, [&](const Chunk& chunk) {
    check(add_squared_errors(gpu_.queue(), on_device, chunk.data, partials.data()),
          "the squared-error kernel");
    if (!data.weighted()) return;
    check(add_weights(gpu_.queue(), chunk.data, &partials[count * model.targets]),
          "the add_weights kernel");
  });
  gpu_.synchronize();

  std::vector<double> sums;
  for (auto first = partials.begin(); first != partials.end(); first += count) {
    sums.push_back(std::accumulate(first, first + count, 0.0));
  }
  return sums;
}

}  // namespace warpfit::cuda
