#include <fmt/core.h>

#include <cmath>

#include "commands.hpp"
#include "fit/page.hpp"
#include "fit/results.hpp"
#include "many/many_command.hpp"
#include "output_files.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

std::optional<AnyModel> load_start(const FitArguments& arguments) {
  if (!arguments.resume_file) return std::nullopt;
  if (arguments.model == ModelKind::gd) return load_model(*arguments.resume_file);
  return load_network(*arguments.resume_file);
}

// A model that the library saved may have only names.
template <class Model>
std::vector<SourceColumn> columns_to_resume(const Model& model) {
  std::vector<SourceColumn> columns = model.source_columns;
  if (!columns.empty()) return columns;
  for (const std::string& name : model.feature_names) columns.push_back({name});
  return columns;
}

template <class Model>
void check_same_targets(const Model& model, const FitData& data) {
  if (model.target_names.empty() || model.target_names == data.target_names()) return;
  std::string listed;
  for (const std::string& name : model.target_names) listed += (listed.empty() ? "" : ",") + name;
  throw InvalidArgument(fmt::format("the model of --resume needs --target {}", listed));
}

Fitted fit_model(Context& context, FitData& data, const FitArguments& arguments,
                 const std::optional<AnyModel>& start) {
  switch (arguments.model) {
    case ModelKind::ols:
      return fit_ols(context, data, arguments);
    case ModelKind::ridge:
      return fit_ridge(context, data, arguments);
    case ModelKind::elasticnet:
      return fit_elastic_net(context, data, arguments);
    case ModelKind::quantile:
      return fit_quantile(context, data, arguments);
    case ModelKind::huber:
      return fit_huber(context, data, arguments);
    case ModelKind::iv:
      return fit_two_stage(context, data, arguments);
    default:
      return fit_by_training(context, data, arguments, start);
  }
}

std::vector<double> chunk_rmse(Context& context, const AnyModel& model, const RowViews& rows) {
  if (const auto* linear = std::get_if<LinearModel>(&model)) {
    return root_mean_squared_error(context, *linear, rows.x, rows.y, rows.weights);
  }
  return root_mean_squared_error(context, std::get<NetworkModel>(model), rows.x, rows.y);
}

HeldOut measure(Context& context, FitData& data, const Fitted& fitted, Part part) {
  HeldOut result;
  double total = 0;
  data.for_each(part, [&](const RowViews& rows) {
    const auto [count, weight] = rows.counted();
    result.rows += count;
    if (count == 0 || !fitted.has_model) return;
    const std::vector<double> rmse = chunk_rmse(context, fitted.model, rows);
    const double share = weight / (total += weight);
    result.rmse.resize(rmse.size());
    for (std::size_t t = 0; t < rmse.size(); ++t) {
      result.rmse[t] =
          std::hypot(result.rmse[t] * std::sqrt(1 - share), rmse[t] * std::sqrt(share));
    }
  });
  return result;
}

}  // namespace

void run_command(const FitArguments& arguments) {
  check_output_paths({{"--save", arguments.model_file},
                      {"--save-accumulator", arguments.accumulator_file},
                      {"--diagnostics", arguments.diagnostics_file},
                      {"--report", arguments.report_file}},
                     {arguments.file, arguments.test_file.value_or("")});
  // Only --save may replace the model that is trained further.
  check_output_paths({{"--report", arguments.report_file}}, {arguments.resume_file.value_or("")});
  if (arguments.many.given()) return fit_many(arguments);
  Context context(arguments.device, {.threads = arguments.read.threads});
  Warnings warnings;
  const std::optional<AnyModel> start = load_start(arguments);
  std::vector<SourceColumn> known_features;
  if (start) {
    known_features = std::visit([](const auto& model) { return columns_to_resume(model); }, *start);
  }
  FitData data(arguments, std::move(known_features), warnings);
  if (start) std::visit([&data](const auto& model) { check_same_targets(model, data); }, *start);

  Results results{fit_model(context, data, arguments, start)};
  const Fitted& fitted = results.fitted;
  // A fit of rows in memory can compute residuals that the sums of a stream have lost.
  if (fitted.has_undefined_rmse() && data.load_streamed_rows()) {
    results.fitted = fit_model(context, data, arguments, start);
  }
  add_fit_warnings(fitted, warnings);
  results.rows_dropped = data.rows_dropped();
  results.validation = measure(context, data, fitted, Part::validation);
  results.test = measure(context, data, fitted, Part::test);

  if (arguments.verify && fitted.device.kind == Device::Kind::cpu) {
    warnings.add("--verify compared nothing: the fit ran on the CPU; use --device cuda");
  } else if (arguments.verify && fitted.has_model) {
    Context cpu(Device::cpu(), {.threads = arguments.read.threads});
    results.verification = compare_fits(fitted, fit_model(cpu, data, arguments, start),
                                        term_extents(data.train(), data.terms().degrees));
  }

  std::vector<OutputFile> files;
  if (arguments.report_file && !results.get_failure()) {
    files.push_back(
        {*arguments.report_file, report_page(context, data, results, arguments, warnings)});
  }
  if (arguments.diagnostics_file) {
    files.push_back({*arguments.diagnostics_file, std::move(results.fitted.diagnostics_csv)});
  }
  write_results(results, arguments, warnings, std::move(files));
}

}  // namespace warpfit::table
