#include "estimators/summaries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "warpfit/elastic_net.hpp"
#include "warpfit/error.hpp"
#include "warpfit/robust.hpp"
#include "warpfit/two_stage.hpp"

namespace warpfit {
namespace {

// The table of least squares, under another title and without the likelihood.
Summary summarize_estimator(const EstimatorFit& fit, std::string_view method) {
  Summary summary = summarize(LeastSquaresFit{.model = fit.model,
                                              .rows_used = fit.rows_used,
                                              .rows_dropped = fit.rows_dropped,
                                              .rank = fit.rank,
                                              .aliased = fit.aliased},
                              fit.inference);
  summary.title = summarize(fit.model, method).title;
  for (Summary::Section& section : summary.sections) {
    std::erase_if(section.facts, [](const auto& fact) { return fact.label == "Log-likelihood"; });
  }
  return summary;
}

// Squared errors say little of a robust fit, so each target has `measure` in their place.
template <class Measure>
Summary summarize_robust(const EstimatorFit& fit, std::string_view method, const char* errors,
                         const std::vector<Index>& iterations, Measure measure) {
  Summary summary = summarize_estimator(fit, method);
  for (Index target = 0; target < fit.model.targets; ++target) {
    std::vector<Summary::Fact>& facts = summary.sections[target].facts;
    std::erase_if(facts, [](const auto& fact) { return fact.label != "F"; });
    facts.insert(facts.begin(), measure(target));
    facts.push_back({"Iterations", std::to_string(iterations.at(target))});
  }
  std::ranges::find(summary.facts, "Errors", &Summary::Fact::label)->value = errors;
  return summary;
}

}  // namespace

void check_iterations(Index max_iterations) {
  if (max_iterations >= 1) return;
  throw InvalidArgument(fmt::format("max_iterations is {}; it must be 1 or more", max_iterations));
}

EstimatorFit to_estimator_fit(LeastSquaresFit fit, Inference inference) {
  for (TargetInference& target : inference.targets) {
    target.log_likelihood = target.aic = target.bic = std::numeric_limits<double>::quiet_NaN();
  }
  return {std::move(fit.model),
          fit.status,
          fit.rows_used,
          fit.rows_dropped,
          fit.rank,
          std::move(fit.aliased),
          std::move(fit.r_squared),
          std::move(fit.rmse),
          fit.device,
          std::move(inference)};
}

Summary summarize(const QuantileFit& fit) {
  return summarize_robust(
      fit, fmt::format("Quantile {} fit", fit.quantile), "sandwich, with a kernel's density",
      fit.iterations, [&](Index target) -> Summary::Fact {
        return {"Check loss",
                fmt::format("{}, with a duality gap of {:.1e}",
                            format_number(fit.objectives.at(target)), fit.duality_gaps.at(target))};
      });
}

Summary summarize(const HuberFit& fit) {
  return summarize_robust(
      fit, "Huber fit", "Huber's H1", fit.iterations, [&](Index target) -> Summary::Fact {
        return {"Scale", fmt::format("{}, with a threshold of {:g} scales",
                                     format_number(fit.scales.at(target)), fit.threshold)};
      });
}

Summary summarize(const TwoStageFit& fit) {
  Summary summary = summarize_estimator(fit, "Two-stage least squares fit");
  const std::vector<std::string> names = term_names(fit.model);
  Table table{.title = "First stage",
              .heading = {"Term", fit.first_stages.size() > 1 ? "Conditional F" : "F", "Partial R²",
                          "Instruments"}};
  for (const FirstStage& stage : fit.first_stages) {
    table.rows.push_back({names.at(stage.term), format_number(stage.f_statistic),
                          format_number(stage.partial_r_squared),
                          fmt::format("{}{}", fit.instruments, stage.weak() ? ", weak" : "")});
  }
  summary.sections.push_back({std::move(table)});
  return summary;
}

Summary summarize(const ElasticNetFit& fit) {
  Summary summary = summarize(static_cast<const RidgeFit&>(fit));
  summary.title = summarize(fit.model, fit.l1_ratio == 1 ? "Lasso fit" : "Elastic net fit").title;
  const std::vector<double>& coefficients = fit.model.coefficients;
  const auto kept = std::ssize(coefficients) - std::ranges::count(coefficients, 0.0);
  summary.facts.insert(
      summary.facts.begin() + 1,
      {{"L1 ratio", fmt::format("{:g}", fit.l1_ratio)},
       {"Not zero", fmt::format("{} of {}", kept, coefficients.size())},
       {"Duality gap", fmt::format("{:.1e}", std::ranges::max(fit.duality_gaps))}});
  return summary;
}

}  // namespace warpfit
