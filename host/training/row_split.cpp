#include "training/row_split.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string>

#include "runtime/checks.hpp"
#include "training/host_values.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// For each row, NaN if it holds one and else zero: what a model of zeros predicts.
std::vector<double> row_gaps(Backend& backend, const InputView& view) {
  const LinearModel zeros{.features = view.cols,
                          .targets = 1,
                          .intercepts = {0},
                          .coefficients = std::vector<double>(view.cols)};
  const bool on_host = view.memory == Memory::host;
  std::vector<double> host(on_host ? view.rows : 0);
  const auto device = on_host ? nullptr : backend.allocate(view.rows * sizeof(double));
  const OutputView out = dense_like(view, on_host ? host.data() : device.get(), view.rows, 1);
  backend.predict(zeros, view, out);
  return host_values(backend, as_input(out));
}

}  // namespace

RowSplit::RowSplit(Backend& backend, const Dataset& data, const TrainingOptions& options)
    : backend_(backend),
      missing_(options.missing),
      own_validation_(options.validation.has_value()),
      training_{data, 0, data.rows()},
      validation_{data, 0, 0} {
  if (options.validation) {
    validation_ = {{options.validation->x, options.validation->y}, 0, options.validation->x.rows};
  }
  if (missing_ == Missing::drop_row) {
    check_values();
    drop_incomplete(training_, training_list_);
    if (own_validation_) drop_incomplete(validation_, validation_list_);
    if (training_.count == 0) throw InvalidArgument("every row has a missing value");
    if (own_validation_ && validation_.count == 0) {
      throw InvalidArgument("every validation row has a missing value");
    }
  }
  if (options.validation_fraction > 0) hold_out(options);
}

void RowSplit::check_values() const {
  const auto check = [this](const Dataset& data) {
    check_finite(backend_.scan_columns(data), data.x.cols, missing_);
  };
  check(training_.data);
  try {
    if (own_validation_) check(validation_.data);
  } catch (const NonFiniteValue& fault) {
    throw NonFiniteValue(std::string("validation.") + fault.what(), fault.row(), fault.column());
  }
}

void RowSplit::drop_incomplete(RowSet& rows, std::vector<Index>& list) {
  const std::vector<double> x_gaps = row_gaps(backend_, rows.data.x);
  const std::vector<double> y_gaps = row_gaps(backend_, rows.data.y);
  for (Index row = 0; row < rows.count; ++row) {
    if (!std::isnan(x_gaps[row] + y_gaps[row])) list.push_back(row);
  }
  if (std::ssize(list) == rows.count) return;
  dropped_ += rows.count - std::ssize(list);
  rows = {rows.data, 0, std::ssize(list), list.data()};
}

void RowSplit::hold_out(const TrainingOptions& options) {
  const Index rows = training_.count;
  const Index held = std::llround(options.validation_fraction * static_cast<double>(rows));
  if (held == 0 || held == rows) {
    throw InvalidArgument(
        fmt::format("a validation_fraction of {} of {} rows leaves the {} set empty",
                    options.validation_fraction, rows, held == 0 ? "validation" : "training"));
  }
  const Index kept = rows - held;
  const bool random = options.validation_split == ValidationSplit::random;
  if (!random && training_.list == nullptr) {
    training_.count = kept;
    validation_ = {training_.data, kept, held};
    return;
  }
  const Shuffle order(rows, stream_key(options.seed, Stream::split));
  std::vector<Index> list;
  for (Index position = 0; position < rows; ++position) {
    const bool trains = (random ? order(position) : position) < kept;
    (trains ? list : validation_list_).push_back(training_.row(position));
  }
  training_list_ = std::move(list);
  training_ = {training_.data, 0, kept, training_list_.data()};
  validation_ = {training_.data, 0, held, validation_list_.data()};
}

}  // namespace warpfit
