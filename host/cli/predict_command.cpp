#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <variant>

#include "commands.hpp"
#include "design/table_reader.hpp"
#include "many/keyed_predictor.hpp"
#include "table/console.hpp"
#include "table/spool.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"
#include "warpfit/inference.hpp"
#include "warpfit/saved_model.hpp"

namespace warpfit::table {
namespace {

// What the command needs of any kind of model.
struct Predictor {
  std::vector<SourceColumn> inputs;
  std::vector<std::string> outputs;
  std::function<void(Context&, const EncodedChunk<double>&, RowRange, const OutputView&)> predict;
  std::optional<KeyedPredictor> keyed;  // A grouped model has these two in place of `predict`.
  std::vector<std::string> key_columns;
  bool has_intervals = false;  // Each prediction is then followed by its two ends.
  std::optional<std::string> weight_column;
};

// The model must outlive the result.
template <class Model>
Predictor make_predictor(const Model& model, Index features, Index targets) {
  Predictor predictor{model.source_columns, model.target_names};
  if constexpr (std::is_same_v<Model, GroupedModel>) {
    predictor.keyed.emplace(model);
    predictor.key_columns = {model.key_name};
  } else {
    predictor.predict = [&model](Context& context, const EncodedChunk<double>& chunk, RowRange rows,
                                 const OutputView& out) {
      predict(context, model, chunk.x(rows), out);
    };
  }
  for (Index j = 0; model.source_columns.empty() && j < features; ++j) {
    predictor.inputs.push_back({model.feature_names.empty() ? "" : model.feature_names[j]});
  }
  for (Index t = 0; model.target_names.empty() && t < targets; ++t) {
    predictor.outputs.push_back(fmt::format("y{}", t + 1));
  }
  return predictor;
}

[[noreturn]] void reject_interval(const PredictArguments& arguments) {
  throw InvalidArgument(fmt::format(
      "--interval needs a least squares model that was saved with its standard errors, and {} has "
      "none",
      arguments.model_file));
}

Predictor make_predictor(const NetworkModel& model, const PredictArguments& arguments) {
  if (arguments.interval) reject_interval(arguments);
  return make_predictor(model, model.features(), model.targets());
}

Predictor make_predictor(const GroupedModel& model, const PredictArguments& arguments) {
  if (arguments.interval) reject_interval(arguments);
  return make_predictor(model, model.features, model.targets);
}

Predictor make_predictor(const LinearModel& model, const PredictArguments& arguments) {
  Predictor predictor = make_predictor(model, model.features, model.targets);
  if (!arguments.interval) return predictor;
  if (!model.uncertainty) reject_interval(arguments);
  const IntervalOptions options{
      arguments.interval == "prediction" ? Interval::prediction : Interval::confidence,
      arguments.level};
  predictor.has_intervals = true;
  const Uncertainty& uncertainty = *model.uncertainty;
  predictor.weight_column = arguments.weights;
  if (!arguments.weights && options.interval == Interval::prediction &&
      !uncertainty.weight_name.empty()) {
    predictor.weight_column = uncertainty.weight_name;
  }
  predictor.predict = [&model, &uncertainty, options](Context& context,
                                                      const EncodedChunk<double>& chunk,
                                                      RowRange rows, const OutputView& out) {
    IntervalOptions row_options = options;
    std::vector<double> weights;
    if (!chunk.weights.empty()) {
      weights.assign(chunk.weights.begin() + rows.first,
                     chunk.weights.begin() + rows.first + rows.count);
      std::ranges::replace_if(
          weights, [](double weight) { return std::isnan(weight); }, uncertainty.mean_weight);
      row_options.weights = MatrixView<double>::column(weights.data(), rows.count);
    }
    predict_interval(context, model, chunk.x(rows), out, row_options);
  };
  std::vector<std::string> outputs;
  for (const std::string& target : predictor.outputs) {
    outputs.insert(outputs.end(), {target, target + "_low", target + "_high"});
  }
  predictor.outputs = outputs;
  return predictor;
}

// The CSV of predictions. It is held back until the whole file has been read without a fault.
class PredictionWriter {
 public:
  PredictionWriter(Context& context, Predictor& predictor, const TableReader& table)
      : context_(context),
        predictor_(predictor),
        table_(table),
        width_(std::ssize(predictor.outputs)) {
    for (const std::string& name : predictor.outputs) text_.append(csv_field(name) + ',');
    text_[text_.size() - 1] = '\n';
    keep_text();
  }

  void add(const EncodedChunk<double>& chunk) {
    constexpr Index kValuesAtOnce = 1 << 17;
    const Index max_rows = std::max<Index>(kValuesAtOnce / width_, 1);
    for (Index first = 0; first < chunk.rows(); first += max_rows) {
      const Index rows = std::min(max_rows, chunk.rows() - first);
      values_.resize(rows * width_);
      if (predictor_.keyed) {
        predictor_.keyed->predict(context_, chunk, {first, rows}, table_.key_labels(0), values_);
      } else {
        predictor_.predict(context_, chunk, {first, rows},
                           MatrixView<double>::row_major(values_.data(), rows, width_));
      }
      for (Index i = 0; i < rows; ++i) {
        add_row(std::span(values_).subspan(i * width_, width_), chunk, first + i);
      }
      keep_text();
    }
  }

  void write(Warnings& warnings) const {
    constexpr std::size_t kBytesAtOnce = 1 << 18;
    if (incomplete_rows_ > 0) {
      warnings.add(table_.explain_missing_values(fmt::format(
          "no prediction for {} with a missing value", count_of(incomplete_rows_, "row"))));
    }
    if (undefined_interval_rows_ > 0) {
      warnings.add(fmt::format(
          "no interval for {}: the values violate a linear dependency of the training columns, so "
          "the prediction is not estimable; or the variance is only rounding error; or the weight "
          "is zero",
          count_of(undefined_interval_rows_, "row")));
    }
    if (unseen_level_rows_ > 0) {
      warnings.add(
          fmt::format("no prediction for {} with a level that its group's fit had no row of",
                      count_of(unseen_level_rows_, "row")));
    }
    if (unknown_keys_ > 0) {
      warnings.add(
          fmt::format("no prediction for {} whose key is missing, or has no fit in the model",
                      count_of(unknown_keys_, "row")));
    }
    std::string bytes;
    for (std::size_t offset = 0; offset < output_.size(); bytes.clear()) {
      offset += output_.copy(offset, kBytesAtOnce, bytes);
      write_output(bytes);
    }
  }

 private:
  void add_row(std::span<const double> values, const EncodedChunk<double>& chunk, Index row) {
    bool is_finite = true;
    for (const double value : values) {
      if (std::isfinite(value)) {
        fmt::format_to(fmt::appender(text_), FMT_COMPILE("{},"), value);
      } else {
        // Most readers would skip an empty line.
        text_.append(std::string_view(width_ == 1 ? "\"\"," : ","));
        is_finite = false;
      }
    }
    text_[text_.size() - 1] = '\n';
    if (!is_finite) count_unpredicted_row(values, chunk, row);
  }

  // Throws NumericalFailure unless a missing value, an unknown key or an unseen level is the cause.
  void count_unpredicted_row(std::span<const double> values, const EncodedChunk<double>& chunk,
                             Index row) {
    const std::optional<KeyedPredictor>& keyed = predictor_.keyed;
    if (keyed && !keyed->knows(chunk.keys[0][row])) {
      ++unknown_keys_;
      return;
    }
    if (has_missing_value(chunk.row(row))) {
      ++incomplete_rows_;
      return;
    }
    for (Index output = 0; output < width_; ++output) {
      if (std::isfinite(values[output]) || (predictor_.has_intervals && output % 3 != 0)) continue;
      if (keyed && keyed->lacks_level(chunk.keys[0][row], output, chunk.row(row))) continue;
      throw NumericalFailure(
          fmt::format("{}: the prediction is beyond the range of the model's numbers",
                      table_.locate(chunk.lines[row])));
    }
    ++(predictor_.has_intervals ? undefined_interval_rows_ : unseen_level_rows_);
  }

  void keep_text() {
    output_.append({text_.data(), text_.size()});
    text_.clear();
  }

  Context& context_;
  Predictor& predictor_;
  const TableReader& table_;
  Index width_;
  Index incomplete_rows_ = 0;
  Index unseen_level_rows_ = 0;
  Index undefined_interval_rows_ = 0;
  Index unknown_keys_ = 0;
  std::vector<double> values_;
  fmt::memory_buffer text_;
  Spool output_;
};

}  // namespace

void run_command(const PredictArguments& arguments) {
  const SavedModel model = load_saved_model(arguments.model_file);
  Predictor predictor =
      std::visit([&](const auto& kind) { return make_predictor(kind, arguments); }, model);
  Context context(arguments.device, {.threads = arguments.read.threads});
  Warnings warnings;
  TableReader table(arguments.file, arguments.read,
                    {.known_features = predictor.inputs,
                     .intercept_only = predictor.inputs.empty(),
                     .weights = predictor.weight_column,
                     .keys = predictor.key_columns,
                     .weights_may_be_absent = !arguments.weights,
                     .keep_totals = true,
                     .keep_incomplete = true,
                     .keep_empty_rows = true},
                    warnings);
  PredictionWriter writer(context, predictor, table);
  table.read<double>([&](const EncodedChunk<double>& chunk) { writer.add(chunk); });
  writer.write(warnings);
}

}  // namespace warpfit::table
