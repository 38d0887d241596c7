#include "runtime/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "warpfit/error.hpp"

namespace warpfit {
namespace {

const char* name_of(ScalarType type) { return type == ScalarType::float32 ? "float32" : "float64"; }
const char* name_of(Memory memory) { return memory == Memory::host ? "host" : "device"; }
const char* name_of_fault(bool infinite) {
  return infinite ? "an infinity" : "a missing value (NaN)";
}

void check_pointer(const void* pointer, const InputView& view, const char* name) {
  if (pointer == nullptr) throw InvalidArgument(fmt::format("{} has a null pointer", name));
  if (reinterpret_cast<std::uintptr_t>(pointer) % value_bytes(view.type) != 0) {
    throw InvalidArgument(fmt::format("{} has the pointer {}, which is not aligned for {}", name,
                                      pointer, name_of(view.type)));
  }
}

void check_stride(const InputView& view, const char* name) {
  const bool by_rows = view.layout == Layout::row_major;
  const Index length = by_rows ? view.cols : view.rows;
  const Index lines = by_rows ? view.rows : view.cols;
  if (view.stride < length) {
    throw InvalidArgument(fmt::format("{} has a stride of {}, less than its {} {}", name,
                                      view.stride, length, by_rows ? "columns" : "rows"));
  }
  if (view.stride > std::numeric_limits<Index>::max() / value_bytes(view.type) / lines) {
    throw InvalidArgument(fmt::format("{} is {} x {} with a stride of {}, which no memory can hold",
                                      name, view.rows, view.cols, view.stride));
  }
}

}  // namespace

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void check_view(const InputView& view, const char* name) {
  if (view.rows < 0 || view.cols < 0) {
    throw InvalidArgument(
        fmt::format("{} has a negative size: {} x {}", name, view.rows, view.cols));
  }
  if (view.rows == 0 || view.cols == 0) return;
  if (view.layout != Layout::column_pointers) {
    check_stride(view, name);
    check_pointer(view.data, view, name);
    return;
  }
  if (view.rows > std::numeric_limits<Index>::max() / value_bytes(view.type)) {
    throw InvalidArgument(fmt::format("{} has {} rows, which no memory can hold", name, view.rows));
  }
  if (view.column_pointers == nullptr) check_pointer(nullptr, view, name);
  for (Index column = 0; column < view.cols; ++column) {
    check_pointer(column_bytes(view, column), view, name);
  }
}

void check_pair(const InputView& first, const char* first_name, const InputView& second,
                const char* second_name) {
  check_view(first, first_name);
  check_view(second, second_name);
  if (first.rows != second.rows) {
    throw InvalidArgument(fmt::format("{} has {} rows but {} has {}", first_name, first.rows,
                                      second_name, second.rows));
  }
  if (first.type != second.type) {
    throw InvalidArgument(fmt::format("{} is {} but {} is {}", first_name, name_of(first.type),
                                      second_name, name_of(second.type)));
  }
  if (first.memory != second.memory) {
    throw InvalidArgument(fmt::format("{} is in {} memory but {} is in {} memory", first_name,
                                      name_of(first.memory), second_name, name_of(second.memory)));
  }
}

void check_source_columns(std::span<const SourceColumn> columns, Index features) {
  Index given = 0;
  for (const SourceColumn& column : columns) {
    const bool text = column.kind == SourceColumn::Kind::text;
    if (text == column.levels.empty() ||
        std::ranges::adjacent_find(column.levels, std::greater_equal()) != column.levels.end()) {
      throw InvalidArgument(
          "the model's text columns, and no others, must have levels: distinct, in byte order");
    }
    given += column.feature_count();
  }
  if (!columns.empty() && given != features) {
    throw InvalidArgument(
        fmt::format("the model's source columns give {} features, not {}", given, features));
  }
}

void check_degrees(std::span<const Index> degrees, Index features) {
  if (!degrees.empty() && std::ssize(degrees) != features) {
    throw InvalidArgument(
        fmt::format("there are {} degrees for {} features", degrees.size(), features));
  }
  for (const Index degree : degrees) {
    if (degree < 1 || degree > kMaxDegree) {
      throw InvalidArgument(
          fmt::format("a degree is {}; each must be from 1 to {}", degree, kMaxDegree));
    }
  }
}

void check_model(const LinearModel& model) {
  if (model.features < (model.has_intercept ? 0 : 1) || model.targets < 1 ||
      model.features > kMaxColumns || model.targets > kMaxColumns) {
    throw InvalidArgument(
        fmt::format("the model has {} features and {} targets; each must be from 1 to {}, but an "
                    "intercept needs no feature",
                    model.features, model.targets, kMaxColumns));
  }
  const auto check_size = [](const auto& values, Index expected, const char* name) {
    if (std::ssize(values) != expected) {
      throw InvalidArgument(
          fmt::format("the model has {} {}, not {}", values.size(), name, expected));
    }
  };
  check_degrees(model.degrees, model.features);
  check_size(model.coefficients, model.terms() * model.targets, "coefficients");
  check_size(model.intercepts, model.targets, "intercepts");
  if (!model.feature_names.empty())
    check_size(model.feature_names, model.features, "feature names");
  if (!model.target_names.empty()) check_size(model.target_names, model.targets, "target names");
  check_source_columns(model.source_columns, model.features);
  if (!all_finite(model.coefficients) || !all_finite(model.intercepts)) {
    throw InvalidArgument("the model has a coefficient that is not finite");
  }
  if (!model.has_intercept && std::ranges::count(model.intercepts, 0.0) != model.targets) {
    throw InvalidArgument(
        "the model has an intercept that is not zero, but has_intercept is false");
  }
}

void check_finite(std::span<const ColumnScan> columns, Index features, Missing missing) {
  const auto first_invalid_row = [missing](const ColumnScan& column) {
    return std::min(column.first_infinity, missing == Missing::error ? column.first_nan : kNoRow);
  };
  const auto worst = std::ranges::min_element(columns, {}, first_invalid_row);
  const Index row = first_invalid_row(*worst);
  if (row == kNoRow) return;
  const Index column = worst - columns.begin();
  throw NonFiniteValue(
      fmt::format("{} has {} at row {}, column {} (counting from 0)", column < features ? "x" : "y",
                  name_of_fault(row == worst->first_infinity), row,
                  column < features ? column : column - features),
      row, column);
}

void check_weight_view(const InputView& x, const InputView& weights) {
  check_pair(x, "x", weights, "weights");
  if (weights.cols != 1) {
    throw InvalidArgument(fmt::format("weights has {} columns; it must have one", weights.cols));
  }
}

void check_weights(const WeightScan& weights, Index column, Missing missing) {
  const Index first_nan = missing == Missing::error ? weights.first_nan : kNoRow;
  const Index row = std::min({weights.first_negative, weights.first_infinity, first_nan});
  if (row == kNoRow) return;
  const auto message = [row](const char* fault) {
    return fmt::format("weights has {} at row {} (counting from 0)", fault, row);
  };
  if (row == weights.first_negative) throw NegativeWeight(message("a negative value"), row);
  throw NonFiniteValue(message(name_of_fault(row != first_nan)), row, column);
}

void check_accumulator_options(const AccumulatorOptions& options, Index features, Index targets) {
  const auto check_names = [](std::span<const std::string> names, Index count, const char* kind) {
    if (names.empty() || std::ssize(names) == count) return;
    throw InvalidArgument(
        fmt::format("there are {0} {1} names for {2} {1}s", names.size(), kind, count));
  };
  check_degrees(options.degrees, features);
  check_names(options.feature_names, features, "feature");
  check_names(options.target_names, targets, "target");
  check_source_columns(options.source_columns, features);
}

}  // namespace warpfit
