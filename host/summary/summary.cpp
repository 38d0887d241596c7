#include "warpfit/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "warpfit/error.hpp"

namespace warpfit {
namespace {

using Facts = std::vector<Summary::Fact>;

constexpr std::size_t kMaxListedTerms = 6;

std::vector<std::string> coefficient_names(const LinearModel& model) {
  std::vector<std::string> names = term_names(model);
  if (model.has_intercept) names.insert(names.begin(), "intercept");
  return names;
}

std::string target_name(const LinearModel& model, Index target) {
  if (!model.target_names.empty()) return model.target_names.at(target);
  return model.targets == 1 ? "y" : fmt::format("y{}", target + 1);
}

template <class Text>
std::string for_each_target(const LinearModel& model, Text text) {
  std::string list;
  for (Index target = 0; target < model.targets; ++target) {
    list += (target == 0 ? "" : ", ") + text(target);
  }
  return list;
}

std::string title_of(const LinearModel& model, std::string_view method) {
  return fmt::format("{} of {}", method,
                     for_each_target(model, [&](Index t) { return target_name(model, t); }));
}

std::string r_squared_label(const LinearModel& model) {
  return model.has_intercept ? "R²" : "R², uncentred";
}

Summary::Fact rows_fact(Index used, Index dropped) {
  return {"Rows", dropped == 0
                      ? fmt::format("{} used", used)
                      : fmt::format("{} used, {} dropped for a missing value", used, dropped)};
}

std::string degrees_of_freedom(Index count) {
  return fmt::format("{} degree{} of freedom", count, count == 1 ? "" : "s");
}

// For t and the VIF, which have no units.
std::string format_short(double value) {
  if (std::isnan(value)) return "";
  return std::abs(value) < 1e5 ? fmt::format("{:.2f}", value) : fmt::format("{:.1e}", value);
}

std::string format_p(double p) {
  if (std::isnan(p)) return "";
  if (p < 1e-300) return "<1e-300";
  return p < 1e-4 ? fmt::format("{:.1e}", p) : fmt::format("{:.4f}", p);
}

// R's marks.
std::string stars(double p) {
  if (p < 0.001) return "***";
  if (p < 0.01) return "**";
  return p < 0.05 ? "*" : "";
}

std::string describe_errors(const Inference& inference) {
  switch (inference.covariance) {
    case Covariance::classical:
      return "classical";
    case Covariance::cluster:
      return fmt::format("clustered, in {} clusters", inference.clusters);
    case Covariance::hac:
      return fmt::format("{}, {} lag{}",
                         inference.periods > 0
                             ? fmt::format("Driscoll-Kraay, in {} periods", inference.periods)
                             : "Newey-West",
                         inference.lags, inference.lags == 1 ? "" : "s");
    default:
      return fmt::format("robust, HC{}", covariance_name(inference.covariance).back());
  }
}

Table coefficient_table(const LeastSquaresFit& fit, const Inference& inference, Index target) {
  const TargetInference& result = inference.targets[target];
  const double tail = (1 - inference.level) * 50;
  Table table{.title = fit.model.targets == 1 ? "" : target_name(fit.model, target),
              .heading = {"Term", "Estimate", "Std. error", "t", "P>|t|", "",
                          fmt::format("{:g}%", tail), fmt::format("{:g}%", 100 - tail), "VIF"}};
  const std::vector<std::string> names = coefficient_names(fit.model);
  const Index first_term = fit.model.has_intercept ? 1 : 0;
  for (Index j = 0; j < std::ssize(names); ++j) {
    const bool aliased = std::ranges::binary_search(fit.aliased, j - first_term);
    auto& row = table.rows.emplace_back(1, names[j]);
    if (!aliased || fit.minimum_norm) row.push_back(format_number(result.coefficients[j]));
    row.push_back(aliased ? "aliased" : format_number(result.std_errors[j]));
    if (aliased) continue;
    const double p = result.p_values[j];
    const auto end = [](double value) { return std::isnan(value) ? "" : format_number(value); };
    row.insert(row.end(),
               {format_short(result.t_values[j]), format_p(p), stars(p), end(result.conf_low[j]),
                end(result.conf_high[j]), format_short(inference.vif[j])});
    if (!stars(p).empty()) table.note = "*** p < 0.001   ** p < 0.01   * p < 0.05";
  }
  return table;
}

Facts measures_of_fit(const LinearModel& model, const Inference& inference,
                      const TargetInference& result) {
  const auto unless_undefined = [](double value, const std::string& more) {
    return format_number(value) + (std::isnan(value) ? "" : more);
  };
  const std::string p = format_p(result.f_p_value);
  return {
      {"Residual SD",
       format_number(result.residual_sd) + " on " + degrees_of_freedom(inference.df_residual)},
      {r_squared_label(model),
       unless_undefined(result.r_squared,
                        ", adjusted " + format_number(result.adjusted_r_squared))},
      {"F",
       unless_undefined(result.f_statistic,
                        fmt::format(" on {} and {} degrees of freedom, p {}{}", inference.df_model,
                                    inference.df_tests, p.starts_with('<') ? "" : "= ", p))},
      {"Log-likelihood", unless_undefined(result.log_likelihood,
                                          fmt::format(", AIC {}, BIC {}", format_number(result.aic),
                                                      format_number(result.bic)))}};
}

// `names` has one for each term.
std::string format_named_dependency(std::span<const std::string> names,
                                    const LinearDependency& dependency) {
  const std::vector<Index>& terms = dependency.explaining_terms;
  if (terms.empty()) return dependency.involves_intercept ? "constant" : "zero in every row";
  std::vector<std::string> parts;
  if (dependency.involves_intercept) parts.emplace_back("the intercept");
  const std::size_t listed_count =
      terms.size() > kMaxListedTerms + 1 ? kMaxListedTerms : terms.size();
  for (const Index term : std::span(terms).first(listed_count))
    parts.push_back(fmt::format("'{}'", names[term]));
  if (listed_count < terms.size())
    parts.push_back(fmt::format("{} more terms", terms.size() - listed_count));
  if (parts.size() == 1) return "a multiple of " + parts.front();
  return fmt::format("a linear combination of {} and {}",
                     fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

void add_dependency_facts(const LinearModel& model, std::span<const LinearDependency> dependencies,
                          Facts& facts) {
  const std::vector<std::string> names = term_names(model);
  const std::size_t listed_count = std::min(dependencies.size(), kMaxListedTerms);
  for (const LinearDependency& dependency : dependencies.first(listed_count)) {
    facts.push_back({"Aliased", fmt::format("'{}' is {}", names.at(dependency.term),
                                            format_named_dependency(names, dependency))});
  }
  if (listed_count < dependencies.size()) {
    facts.push_back({"Aliased", fmt::format("{} more", dependencies.size() - listed_count)});
  }
}

}  // namespace

std::string format_dependency(const LinearModel& model, const LinearDependency& dependency) {
  for (const Index term : dependency.explaining_terms) {
    if (term >= 0 && term < model.terms()) continue;
    throw InvalidArgument(
        fmt::format("explaining_terms holds {}, but the model has {} terms", term, model.terms()));
  }
  return format_named_dependency(term_names(model), dependency);
}

Summary summarize(const LeastSquaresFit& fit, const Inference& inference) {
  const LinearModel& model = fit.model;
  if (std::ssize(inference.targets) != model.targets ||
      std::ssize(inference.vif) != model.terms() + (model.has_intercept ? 1 : 0)) {
    throw InvalidArgument("inference is of another fit");
  }
  Summary summary{title_of(model, "Least squares fit")};
  for (Index target = 0; target < model.targets; ++target) {
    summary.sections.push_back({coefficient_table(fit, inference, target),
                                measures_of_fit(model, inference, inference.targets[target])});
  }
  summary.facts = {{"Errors", describe_errors(inference)},
                   rows_fact(fit.rows_used, fit.rows_dropped)};
  if (!fit.aliased.empty()) {
    summary.facts.push_back(
        {"Rank", fmt::format("{} of {}{}", fit.rank, inference.vif.size(),
                             fit.minimum_norm ? ", solved for the minimum norm" : "")});
    add_dependency_facts(model, inference.dependencies, summary.facts);
  }
  return summary;
}

Summary summarize(const RidgeFit& fit) {
  const auto each = [&](const std::vector<double>& values) {
    return for_each_target(fit.model, [&](Index t) { return format_number(values.at(t)); });
  };
  const auto alpha = [&](Index target) { return fmt::format("{:g}", fit.alphas.at(target)); };
  const bool shared = std::ranges::count(fit.alphas, fit.alphas.at(0)) == fit.model.targets;
  Summary summary = summarize(fit.model, "Ridge fit");
  summary.facts = {{"Alpha", shared ? alpha(0) : for_each_target(fit.model, alpha)},
                   {r_squared_label(fit.model), each(fit.r_squared)},
                   rows_fact(fit.rows_used, fit.rows_dropped)};
  return summary;
}

Summary summarize(const LinearModel& model, std::string_view method) {
  if (model.targets < 1 || std::ssize(model.intercepts) != model.targets ||
      std::ssize(model.coefficients) != model.targets * model.terms()) {
    throw InvalidArgument("the model's coefficients do not match its terms and targets");
  }
  Table table{.heading = {"Term"}};
  for (const std::string& name : coefficient_names(model)) table.rows.push_back({name});
  const Index first_term = model.has_intercept ? 1 : 0;
  for (Index target = 0; target < model.targets; ++target) {
    table.heading.push_back(model.targets == 1 ? "Coefficient" : target_name(model, target));
    for (Index j = 0; j < std::ssize(table.rows); ++j) {
      table.rows[j].push_back(format_number(
          j < first_term ? model.intercepts[target] : model.coefficient(target, j - first_term)));
    }
  }
  return {title_of(model, method), {{std::move(table)}}};
}

std::string to_text(const Summary& summary) {
  int width = 0;
  const auto widen = [&](const Facts& facts) {
    for (const auto& fact : facts) width = std::max(width, display_width(printable(fact.label)));
  };
  for (const Summary::Section& section : summary.sections) widen(section.facts);
  widen(summary.facts);

  std::string text = printable(summary.title) + '\n';
  const auto write = [&](const Facts& facts) {
    if (!facts.empty()) text += '\n';
    for (const auto& fact : facts) {
      const std::string label = printable(fact.label);
      text += fmt::format("  {}{:{}}{}\n", label, "", width + 3 - display_width(label),
                          printable(fact.value));
    }
  };
  for (const Summary::Section& section : summary.sections) {
    text += '\n' + to_text(section.table);
    write(section.facts);
  }
  write(summary.facts);
  return text;
}

}  // namespace warpfit
