#include "fit/fit_data.hpp"

#include <fmt/core.h>

#include "table/text.hpp"

namespace warpfit::table {
namespace {

// A table of up to this many values is fitted whole, which can refine the answer as a stream
// cannot.
constexpr std::size_t kMaxValuesHeld = 1 << 20;

template <Scalar T>
RowViews views_of(const EncodedChunk<T>& samples, RowRange range) {
  const auto slice = [range]<class U>(const std::vector<U>& column) {
    return column.empty() ? std::span<const U>()
                          : std::span<const U>(column).subspan(range.first, range.count);
  };
  RowViews rows{.x = samples.x(range),
                .y = samples.y(range),
                .times = slice(samples.times),
                .lines = slice(samples.lines)};
  if (!samples.weights.empty()) rows.weights = samples.w(range);
  if (!samples.keys.empty()) rows.keys = slice(samples.keys.front());
  return rows;
}

template <Scalar T>
void append_rows(EncodedChunk<T>& held, const EncodedChunk<T>& chunk) {
  const auto append = [](auto& to, const auto& from) {
    to.insert(to.end(), from.begin(), from.end());
  };
  held.features = chunk.features;
  held.targets = chunk.targets;
  append(held.values, chunk.values);
  append(held.weights, chunk.weights);
  append(held.lines, chunk.lines);
}

template <Scalar T>
EncodedChunk<T> repeat_targets(EncodedChunk<T> samples, Index copies) {
  std::vector<T> values;
  values.reserve(samples.rows() * (samples.features + copies * samples.targets));
  for (Index index = 0; index < samples.rows(); ++index) {
    const std::span<T> row = samples.row(index);
    for (Index copy = 0; copy < copies; ++copy) {
      values.insert(values.end(), row.begin() + (copy == 0 ? 0 : samples.features), row.end());
    }
  }
  samples.values = std::move(values);
  samples.targets *= copies;
  return samples;
}

std::vector<std::string> repeat_names(const std::vector<std::string>& targets,
                                      const std::vector<double>& quantiles) {
  if (quantiles.size() < 2) return targets;
  std::vector<std::string> names;
  for (const double quantile : quantiles) {
    for (const std::string& target : targets)
      names.push_back(fmt::format("{}_q{}", target, quantile));
  }
  return names;
}

ColumnSelection training_roles(const FitArguments& arguments,
                               std::vector<SourceColumn> known_features) {
  ColumnSelection roles = arguments.roles;
  roles.known_features = std::move(known_features);
  if (!roles.features.empty()) {
    roles.features.insert(roles.features.end(), arguments.instruments.begin(),
                          arguments.instruments.end());
  }
  roles.intercept = arguments.intercept;
  roles.endogenous = arguments.endogenous;
  roles.instruments = arguments.instruments;
  roles.float32 = arguments.reads_float32();
  roles.replay = arguments.report_file.has_value();
  return roles;
}

bool needs_all_rows(const FitArguments& arguments) {
  return arguments.is_trained() || arguments.is_robust() || arguments.split.validation > 0 ||
         arguments.split.test > 0 || arguments.folds ||
         arguments.covariance != Covariance::classical || arguments.diagnostics_file ||
         arguments.verify;
}

}  // namespace

std::pair<Index, double> RowViews::counted() const {
  if (!weights) return {count(), count()};
  std::pair<Index, double> totals;
  for (Index row = 0; row < count(); ++row) {
    const double weight = value_at(*weights, row, 0);
    totals.first += weight > 0 ? 1 : 0;
    totals.second += weight;
  }
  return totals;
}

FitData::FitData(const FitArguments& arguments, std::vector<SourceColumn> known_features,
                 Warnings& warnings)
    : arguments_(arguments),
      warnings_(warnings),
      table_(arguments.file, arguments.read, training_roles(arguments, std::move(known_features)),
             warnings),
      columns_(table_.columns()),
      target_names_(repeat_names(table_.target_names(), arguments.quantiles)) {
  if (columns_.empty() && arguments.model != ModelKind::ols && !arguments.is_robust()) {
    throw InvalidArgument(
        fmt::format("{} has no column left to be a feature; only --model ols, huber and quantile "
                    "fit an intercept alone",
                    name()));
  }
  // A split may take levels out of the columns, so it comes before anything that uses them.
  if (needs_all_rows(arguments)) load();
  if (!arguments.test_file) return;
  const ColumnSelection roles{.targets = table_.target_names(),
                              .known_features = columns_,
                              .intercept_only = columns_.empty(),
                              .weights = arguments.roles.weights,
                              .float32 = arguments.reads_float32(),
                              .keep_totals = arguments.roles.keep_totals,
                              .replay = true};
  test_table_.emplace(*arguments.test_file, arguments.read, roles, warnings);
  // A fault in it should not wait for the end of a long fit.
  warn_of_dropped_rows(*test_table_, read(*test_table_, [](const RowViews&) {}));
}

void FitData::warn_of_dropped_rows(const TableReader& table, Index row_count) const {
  if (row_count == 0) return;
  warnings_.add(table.explain_missing_values(fmt::format(
      "{}: dropped {} with a missing value", table.name(), count_of(row_count, "row"))));
}

AccumulatorOptions FitData::terms() const {
  AccumulatorOptions options{.intercept = arguments_.intercept,
                             .feature_names = term_names(columns_),
                             .target_names = target_names(),
                             .source_columns = columns_};
  if (arguments_.degree == 1) return options;
  for (const SourceColumn& column : columns_) {
    const bool text = column.kind == SourceColumn::Kind::text;
    options.degrees.insert(options.degrees.end(), column.feature_count(),
                           text ? 1 : arguments_.degree);
  }
  return options;
}

std::optional<Accumulator> FitData::stream(Context& context) {
  std::optional<Accumulator> sums;
  if (samples_) return sums;
  with_type([&]<class T>(T) {
    const auto add = [&](const EncodedChunk<T>& chunk) {
      const RowViews rows = views_of(chunk, chunk.all());
      sums->add(context, rows.x, rows.y, rows.weights);
    };
    EncodedChunk<T> held;
    table_.read<T>([&](const EncodedChunk<T>& chunk) {
      rows_dropped_ += chunk.rows_dropped;
      if (sums) return add(chunk);
      append_rows(held, chunk);
      if (held.values.size() <= kMaxValuesHeld) return;
      sums.emplace(terms());
      add(std::exchange(held, {}));
    });
    warn_of_dropped_rows(table_, rows_dropped_);
    if (sums) return;
    split_.train = held.all();
    samples_ = std::move(held);
  });
  return sums;
}

bool FitData::load_streamed_rows() {
  if (samples_ || !table_.can_replay()) return false;
  load();
  return true;
}

void FitData::load() {
  with_type([&]<class T>(T) {
    EncodedChunk<T> samples = table_.load<T>();
    rows_dropped_ = samples.rows_dropped;
    warn_of_dropped_rows(table_, rows_dropped_);
    split_ = split_samples(samples, columns_, arguments_.split, warnings_);
    const Index copies = std::ssize(arguments_.quantiles);
    if (copies > 1) samples = repeat_targets(std::move(samples), copies);
    samples_ = std::move(samples);
  });
}

RowViews FitData::views(RowRange range) const {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `load` comes first.
  const auto& loaded = samples_.value();
  return std::visit([range](const auto& samples) { return views_of(samples, range); }, loaded);
}

Index FitData::read(TableReader& table, const std::function<void(const RowViews&)>& consume) const {
  Index dropped = 0;
  with_type([&]<class T>(T) {
    table.read<T>([&](const EncodedChunk<T>& chunk) {
      dropped += chunk.rows_dropped;
      const Index copies = std::ssize(arguments_.quantiles);
      if (copies < 2) return consume(views_of(chunk, chunk.all()));
      consume(views_of(repeat_targets(chunk, copies), chunk.all()));
    });
  });
  return dropped;
}

void FitData::for_each(Part part, const std::function<void(const RowViews&)>& consume) {
  constexpr Index kChunkRows = 1 << 16;
  if (part == Part::test && test_table_) {
    read(*test_table_, consume);
  } else if (part == Part::train && !samples_) {
    read(table_, consume);
  } else {
    const auto [first, count] = part == Part::train  ? split_.train
                                : part == Part::test ? split_.test
                                                     : split_.validation;
    for (Index done = 0; done < count; done += kChunkRows) {
      consume(views({first + done, std::min(kChunkRows, count - done)}));
    }
  }
}

}  // namespace warpfit::table
