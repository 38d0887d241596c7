#include "many/many_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "design/table_reader.hpp"
#include "many/many_results.hpp"
#include "many/unseen_levels.hpp"
#include "output_files.hpp"
#include "table/parallel_parse.hpp"
#include "table/text.hpp"
#include "warpfit/grouped_model.hpp"
#include "warpfit/rolling.hpp"

namespace warpfit::table {
namespace {

// A whole number in the same order as the time.
std::int64_t time_label(double time) {
  if (std::isnan(time)) return kMissingLabel;
  const auto size = std::bit_cast<std::int64_t>(std::abs(time));
  return time < 0 ? -size : size;
}

ColumnSelection many_roles(const FitArguments& arguments) {
  ColumnSelection roles = arguments.roles;
  if (arguments.many.group) roles.keys = {*arguments.many.group};
  roles.intercept = arguments.intercept;
  roles.float32 = arguments.reads_float32();
  roles.keep_incomplete = true;
  return roles;
}

class ManyCommand {
 public:
  explicit ManyCommand(const FitArguments& arguments)
      : arguments_(arguments),
        many_(arguments.many),
        context_(arguments.device, {.threads = arguments.read.threads}),
        table_(arguments.file, arguments.read, many_roles(arguments), warnings_) {}

  template <Scalar T>
  void run() {
    EncodedChunk<T> samples = table_.load<T>();
    ManyResults results = describe_table(samples.rows());
    results.times = samples.times;
    if (many_.group) {
      results.keys = samples.keys[0];
      results.labels = table_.key_labels(0);
    }
    count_rows(samples, results);

    ManyOptions options = choose_options(results);
    if (!samples.weights.empty()) options.weights = samples.w(samples.all());
    const InputView x = samples.x(samples.all());
    const InputView y = samples.y(samples.all());
    const std::optional<Groups> groups = group_rows(results, samples.lines);
    results.fits = many_.has_windows() || !groups
                       ? fit_windows(context_, x, y, {many_.window, many_.partial, groups}, options)
                       : fit_groups(context_, x, y, *groups, options);
    warn(results);
    std::vector<OutputFile> files;
    if (groups && arguments_.model_file) {
      files.push_back({*arguments_.model_file, serialize(make_model(*groups, results, samples))});
    }
    save_and_print(files, [&] {
      arguments_.json ? write_many_json(results, warnings_)
                      : write_many_csv(results, text_threads(arguments_.read));
    });
  }

 private:
  ManyResults describe_table(Index rows) const {
    ManyResults results{.model = name_of(arguments_.model),
                        .terms = term_names(table_.columns()),
                        .targets = table_.target_names(),
                        .grouped = many_.group.has_value(),
                        .windows = many_.has_windows(),
                        .rows = rows,
                        .dates = table_.times_are_dates()};
    if (arguments_.intercept) results.terms.insert(results.terms.begin(), "intercept");
    return results;
  }

  template <Scalar T>
  void count_rows(EncodedChunk<T>& samples, ManyResults& results) const {
    for (Index row = 0; row < results.rows; ++row) {
      const T weight = samples.weights.empty() ? 1 : samples.weights[row];
      // A row that lacks only some of its targets is used for the others.
      const auto is_nan = [](T value) { return std::isnan(value); };
      const bool dropped = std::ranges::any_of(samples.row(row).first(samples.features), is_nan) ||
                           std::ranges::all_of(samples.row(row).last(samples.targets), is_nan) ||
                           std::isnan(weight) || results.group_of(row) == kMissingLabel ||
                           (!samples.times.empty() && std::isnan(samples.times[row]));
      results.rows_dropped += dropped ? 1 : 0;
      results.rows_used += !dropped && weight > 0 ? 1 : 0;
    }
    if (results.rows_used > 0) return;
    throw InvalidArgument(table_.name() +
                          ": no row counts; each complete one has a weight of zero");
  }

  ManyOptions choose_options(ManyResults& results) const {
    const bool ridge = arguments_.model == ModelKind::ridge;
    ManyOptions options{
        .intercept = arguments_.intercept,
        .alpha = !ridge                      ? 0
                 : arguments_.alphas.empty() ? 1
                                             : arguments_.alphas[0],
        .min_rows = many_.min_rows,
        .outputs = many_.outputs.value_or(ManyOutputs{.std_errors = !ridge,
                                                      .residual_sd = !ridge,
                                                      .r_squared = true,
                                                      .rmse = ridge || arguments_.json})};
    std::ranges::copy_if(kManyOutputs, std::back_inserter(results.outputs),
                         [&](const ManyOutput& output) { return options.outputs.*output.wanted; });
    options.outputs.coefficients = true;
    return options;
  }

  std::optional<Groups> group_rows(const ManyResults& results, std::span<const Index> lines) {
    if (results.keys.empty() && results.times.empty()) return {};
    std::vector<std::int64_t> times(results.times.size());
    std::ranges::transform(results.times, times.begin(), time_label);
    try {
      return Groups::from_labels(context_, {results.keys, times});
    } catch (const RepeatedTime& repeat) {
      const std::string where =
          results.grouped ? ", in the group " + quote(results.labels[results.keys[repeat.row()]])
                          : "; if the rows are of several series, add --group";
      throw InvalidArgument(fmt::format(
          "{}: column {} repeats the time of line {}{}", table_.locate(lines[repeat.row()]),
          quote(arguments_.roles.time.value_or("")), lines[repeat.earlier_row()], where));
    }
  }

  void warn(const ManyResults& results) {
    if (results.rows_dropped > 0) {
      warnings_.add(table_.explain_missing_values(
          fmt::format("dropped {} with a missing value", count_of(results.rows_dropped, "row"))));
    }
    if (results.rows_dropped == 0 && results.fits.target_status.size > 0) {
      warnings_.add(
          table_.explain_missing_values("each target is fitted without its own missing values"));
    }
    const std::span statuses(results.fits.status.data(), results.fits.fits);
    using enum ManyStatus;
    for (const ManyStatus status : {rank_deficient, too_few_rows, inaccurate}) {
      const Index count = std::ranges::count(statuses, status);
      if (count == 0) continue;
      warnings_.add(fmt::format("{} ended as {}",
                                count_of(count, results.windows ? "window" : "group"),
                                name_of(status)));
    }
    if (std::ranges::min(statuses) >= incomplete_window) {
      warnings_.add("no group has as many rows as the window");
    }
  }

  template <Scalar T>
  GroupedModel make_model(const Groups& groups, const ManyResults& results,
                          const EncodedChunk<T>& samples) {
    GroupedModel model = make_grouped_model(context_, groups, results.fits);
    model.key_name = table_.key_name(0);
    for (const std::int64_t key : model.keys) model.key_labels.push_back(results.labels[key]);
    model.feature_names = term_names(table_.columns());
    model.target_names = results.targets;
    model.source_columns = table_.columns();
    model.unseen_levels = find_unseen_levels(model, samples);
    return model;
  }

  const FitArguments& arguments_;
  const ManyArguments& many_;
  Context context_;
  Warnings warnings_;
  TableReader table_;
};

}  // namespace

void fit_many(const FitArguments& arguments) {
  ManyCommand command(arguments);
  arguments.reads_float32() ? command.run<float>() : command.run<double>();
}

}  // namespace warpfit::table
