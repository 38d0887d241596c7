#include "fit/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "commands.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

bool verify_failed(const Results& results) {
  return results.verification && !results.verification->passed();
}

void set_fact(Summary& summary, const std::string& label, std::string value) {
  std::erase_if(summary.facts, [&](const Summary::Fact& fact) { return fact.label == label; });
  summary.facts.push_back({label, std::move(value)});
}

std::string errors_text(const Results& results, std::size_t target) {
  std::string text = format_number(results.fitted.rmse[target]) + " train";
  for (const auto& [part, name] :
       {std::pair(&results.validation, "validation"), std::pair(&results.test, "test")}) {
    if (!part->rmse.empty())
      text += fmt::format(", {} {}", format_number(part->rmse[target]), name);
  }
  return text;
}

std::string rows_text(const Results& results) {
  std::string text = fmt::format("{} used", results.fitted.rows_used);
  if (results.validation.rows > 0) text += fmt::format(", {} validation", results.validation.rows);
  if (results.test.rows > 0) text += fmt::format(", {} test", results.test.rows);
  return text + fmt::format(", {} dropped{}", results.rows_dropped,
                            results.rows_dropped > 0 ? " for a missing value" : "");
}

// Each coefficient of a level is its difference from these.
void add_reference_levels(Summary& summary, const Fitted& fitted) {
  const LinearModel* model =
      fitted.saved_model ? &*fitted.saved_model : std::get_if<LinearModel>(&fitted.model);
  if (model == nullptr) return;
  std::vector<std::string> terms;
  for (const SourceColumn& column : model->source_columns) {
    if (column.levels.empty() || !column.has_reference_level) continue;
    terms.push_back(column.name + '=' + column.levels.front());
  }
  if (!terms.empty()) summary.facts.push_back({"Reference", quote_list(terms)});
}

std::string results_json(const Results& results, ModelKind model, const Warnings& warnings) {
  const Fitted& fitted = results.fitted;
  JsonWriter json;
  json.set("/model", name_of(model));
  json.set("/device", fitted.device.name());
  json.set("/rows_used", fitted.rows_used);
  json.set("/rows_dropped", results.rows_dropped);
  json.set("/rows_validation", results.validation.rows);
  json.set("/rows_test", results.test.rows);
  json.set("/status", verify_failed(results) ? "verify_failed" : fitted.status);
  json.set("/warnings", warnings.messages());
  for (Index target = 0; target < std::ssize(fitted.target_names); ++target) {
    const auto set = [&](const char* member, const std::vector<double>& values) {
      json.set(target_path(target, member),
               values.empty() ? std::numeric_limits<double>::quiet_NaN() : values[target]);
    };
    json.set(target_path(target, "name"), fitted.target_names[target]);
    set("r_squared", fitted.r_squared);
    set("rmse/train", fitted.rmse);
    set("rmse/validation", results.validation.rmse);
    set("rmse/test", results.test.rmse);
  }
  json.append(fitted.details);
  if (const auto& verification = results.verification) {
    json.set("/verify/difference", verification->difference);
    json.set("/verify/tolerance", verification->tolerance);
    json.set("/verify/passed", verification->passed());
  }
  return json.text();
}

}  // namespace

Summary full_summary(const Results& results) {
  const Fitted& fitted = results.fitted;
  Summary summary = fitted.summary;
  add_reference_levels(summary, fitted);
  const std::vector<std::string>& names = fitted.target_names;
  for (std::size_t target = 0; target < names.size(); ++target) {
    summary.facts.push_back(
        {names.size() == 1 ? "RMSE" : "RMSE, " + names[target], errors_text(results, target)});
  }
  set_fact(summary, "Rows", rows_text(results));
  set_fact(summary, "Device", fitted.device.name());
  if (const auto& verification = results.verification) {
    set_fact(summary, "Verify",
             fmt::format("{}: differs from the CPU by {:.1e} (limit {:.0e})",
                         verification->passed() ? "passed" : "FAILED", verification->difference,
                         verification->tolerance));
  }
  return summary;
}

std::optional<std::string> Results::get_failure() const {
  if (fitted.failure || !verification || verification->passed()) return fitted.failure;
  return fmt::format("--verify failed: {} and the CPU differ by {:.1e}, and the limit is {:.0e}",
                     fitted.device.name(), verification->difference, verification->tolerance);
}

void write_results(const Results& results, const ModelArguments& arguments,
                   const Warnings& warnings, std::vector<OutputFile> files) {
  const Fitted& fitted = results.fitted;
  const std::optional<std::string> failure = results.get_failure();
  std::string text;
  if (arguments.json) {
    text = results_json(results, arguments.model, warnings);
  } else if (fitted.has_model) {
    text = to_text(full_summary(results));
  }
  if (failure) {
    write_output(text);
    throw NumericalFailure(*failure);
  }
  if (arguments.accumulator_file && fitted.accumulator) {
    files.push_back({*arguments.accumulator_file, fitted.accumulator->serialize()});
  }
  if (arguments.model_file) {
    const auto serialize_model = [](const auto& model) { return serialize(model); };
    files.push_back({*arguments.model_file, fitted.saved_model
                                                ? serialize(*fitted.saved_model)
                                                : std::visit(serialize_model, fitted.model)});
  }
  save_and_print(files, [&text] { write_output(text); });
}

void add_fit_warnings(const Fitted& fitted, Warnings& warnings) {
  for (const std::string& warning : fitted.warnings) warnings.add(warning);
  if (!fitted.has_undefined_rmse()) return;
  warnings.add(
      "the RMSE and the standard errors are undefined: a target's largest value is too large "
      "beside its residuals for accumulated sums. Fit --model ols or iv to a file instead of a "
      "pipe, or if that value is a fill code, add it to --missing");
}

}  // namespace warpfit::table
