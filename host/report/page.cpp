#include "report/page.hpp"

#include <fmt/core.h>

#include "report/figure.hpp"
#include "report/markup.hpp"
#include "report/style.hpp"
#include "report/tables.hpp"

namespace warpfit::report {
namespace {

// The plots take at most 1.3 MB, as merged dots are bounded by the area that they cover.
constexpr std::size_t kSummaryBytes = 300'000;
constexpr std::size_t kDescriptionBytes = 150'000;
constexpr std::size_t kMaxWarnings = 12;

std::string section(std::string_view title, std::string_view layout, std::string_view content) {
  if (content.empty()) return "";
  return fmt::format("<section><h2>{}</h2><div class=\"{}\">\n{}</div></section>\n",
                     escape(title, 120), layout, content);
}

std::string warnings_html(const std::vector<std::string>& warnings) {
  std::string html;
  for (std::size_t i = 0; i < std::min(warnings.size(), kMaxWarnings); ++i) {
    html += fmt::format("<li><b>Warning:</b> {}</li>", escape(warnings[i], 400));
  }
  if (warnings.size() > kMaxWarnings) {
    html +=
        fmt::format("<li>And {}.</li>", counted(warnings.size() - kMaxWarnings, "more warning"));
  }
  return html.empty() ? "" : fmt::format("<ul class=\"warnings\">{}</ul>\n", html);
}

std::string model_section(const Page& page, const Collected& kept) {
  // A lone table's facts join those of the whole fit.
  Summary summary = page.summary;
  if (summary.sections.size() == 1) {
    std::vector<Summary::Fact>& own = summary.sections.front().facts;
    summary.facts.insert(summary.facts.begin(), own.begin(), own.end());
    own.clear();
  }
  std::string html =
      tables_html(summary.sections, kSummaryBytes) + facts_html(summary.facts, "facts");
  if (page.curve && kept.all_features == 1 && kept.text_columns == 0) {
    const std::size_t column_count = std::min(kept.target_columns.size(), kept.targets.size());
    for (std::size_t target = 0; target < column_count; ++target) {
      html += fit_figure(kept, target, page.curve);
    }
  }
  if (!page.history.train.empty()) html += loss_figure(page.history);
  return section("Model", "flow", html);
}

std::string error_sections(const Collected& kept) {
  std::string html;
  for (std::size_t target = 0; target < kept.targets.size(); ++target) {
    html += section(kept.all_targets == 1 ? "Errors" : "Errors in " + kept.targets[target],
                    "thirds", error_figures(kept, target));
  }
  if (kept.targets.size() < kept.all_targets) {
    html += fmt::format("<p class=\"note\">The plots are of the first {} of {}.</p>\n",
                        kept.targets.size(), counted(kept.all_targets, "target"));
  }
  return html;
}

std::string data_section(const Page& page, const Collected& kept) {
  std::vector<Summary::Section> tables;
  tables.reserve(page.description.size());
  for (const Table& table : page.description) tables.push_back({table});
  return section("Data", "stack", tables_html(tables, kDescriptionBytes) + pair_figure(kept));
}

}  // namespace

std::string render_page(const Page& page, const Collector& rows) {
  const Collected& kept = rows.collected();
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<header><p class="brand">warpfit</p><h1>{0}</h1><p>{2}</p></header>
{3}{4}{5}{6}{7}</body>
</html>
)",
      escape(page.summary.title, 140), kStyle, escape(page.subtitle, 400),
      facts_html(page.headlines, "headlines"), warnings_html(page.warnings),
      model_section(page, kept), error_sections(kept), data_section(page, kept));
}

}  // namespace warpfit::report
