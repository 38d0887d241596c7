#include "training/check_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/host_memory.hpp"
#include "runtime/checks.hpp"
#include "training/layers.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

void require_option(bool valid, const char* name, double value, const char* range) {
  if (!valid) throw InvalidArgument(fmt::format("{} is {}; it must be {}", name, value, range));
}

void require_positive(const char* name, double value) {
  require_option(std::isfinite(value) && value > 0, name, value, "positive");
}

void require_not_negative(const char* name, double value) {
  require_option(std::isfinite(value) && value >= 0, name, value, "zero or more");
}

void require_fraction(const char* name, double value) {
  require_option(value >= 0 && value < 1, name, value, "at least 0 and less than 1");
}

void check_validation(const Dataset& data, const TrainingOptions& options) {
  require_fraction("validation_fraction", options.validation_fraction);
  if (!options.validation) return;
  if (options.validation_fraction > 0) {
    throw InvalidArgument("give validation or validation_fraction, not both");
  }
  const auto& [x, y] = *options.validation;
  check_pair(x, "validation.x", y, "validation.y");
  if (x.rows == 0) throw InvalidArgument("the validation set is empty");
  check_columns_match(data, x.cols, y.cols, "the validation set");
  if (x.type != data.x.type || x.memory != data.x.memory) {
    throw InvalidArgument("validation.x must have the type and the memory of x");
  }
}

}  // namespace

void check_training(const Dataset& data, const TrainingOptions& options) {
  check_pair(data.x, "x", data.y, "y");
  if (data.rows() == 0) throw InvalidArgument("x has no rows");
  for (const auto& [name, columns] : {std::pair("x", data.x.cols), std::pair("y", data.y.cols)}) {
    if (columns >= 1 && columns <= kMaxColumns) continue;
    throw InvalidArgument(
        fmt::format("{} has {} columns; it must have from 1 to {}", name, columns, kMaxColumns));
  }
  check_learning_rate(options.learning_rate);
  require_positive("epochs", static_cast<double>(options.epochs.value_or(1)));
  require_positive("batch_size", static_cast<double>(options.batch_size.value_or(1)));
  require_positive("patience", static_cast<double>(options.patience.value_or(1)));
  require_positive("epsilon", options.epsilon);
  require_positive("huber_delta", options.huber_delta);
  require_positive("loss_factor", options.loss_factor);
  require_fraction("momentum", options.momentum);
  require_fraction("beta1", options.beta1);
  require_fraction("beta2", options.beta2);
  require_not_negative("decay", options.decay.value_or(0));
  require_not_negative("decay_power", options.decay_power);
  require_not_negative("l2", options.l2);
  require_not_negative("tolerance", options.tolerance.value_or(0));
  check_validation(data, options);
  if (options.resume) {
    check_network(*options.resume);
    check_optimizer_state(*options.resume);
    check_columns_match(data, options.resume->features(), options.resume->targets(),
                        "the model to resume");
  }
}

void check_learning_rate(const std::optional<double>& rate) {
  require_positive("learning_rate", rate.value_or(1));
}

void check_columns_match(const Dataset& data, Index features, Index targets, const char* name) {
  if (features == data.x.cols && targets == data.y.cols) return;
  throw InvalidArgument(fmt::format("{} has {} features and {} targets, but the data has {} and {}",
                                    name, features, targets, data.x.cols, data.y.cols));
}

void check_widths(std::span<const Index> widths, Index models) {
  for (const Index width : widths) {
    require_positive("a hidden layer's width", static_cast<double>(width));
  }
  // Parameters, two moments and the best parameters: in the run, and as they enter and leave it.
  constexpr double kBytesPerParameter = 12 * sizeof(double);
  const double parameters = parameter_count(widths) * static_cast<double>(models);
  static const double memory = host_memory();
  if (parameters * kBytesPerParameter > memory) {
    throw InvalidArgument(fmt::format(
        "the network is too large for memory: training {:.3g} parameters takes up to {:.3g} GB, "
        "and this machine has {:.3g} GB",
        parameters, parameters * kBytesPerParameter / 1e9, memory / 1e9));
  }
}

}  // namespace warpfit
