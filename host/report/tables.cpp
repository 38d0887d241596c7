#include "report/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "report/markup.hpp"

namespace warpfit::report {
namespace {

constexpr std::size_t kMaxTables = 12;
constexpr std::size_t kMaxTableColumns = 24;
constexpr std::size_t kMaxTableRows = 2000;
constexpr std::size_t kMaxFacts = 20;
constexpr double kCellWidth = 48;

// The width of a number from its point on, in digits; nothing for other text.
std::optional<double> fraction_width(const std::string& cell) {
  if (cell.find_first_of("0123456789") >= 2) return std::nullopt;
  const std::size_t point = cell.find_first_of(".e");
  return point == std::string::npos ? 0 : static_cast<double>(cell.size() - point) - 0.5;
}

// For each column that is shown, its widest fraction, if it has any numbers.
using Alignments = std::vector<std::optional<double>>;

Alignments alignments_of(const Table& table) {
  Alignments widest(std::min(table.heading.size(), kMaxTableColumns));
  for (const std::vector<std::string>& row : table.rows) {
    for (std::size_t i = 1; i < std::min(row.size(), widest.size()); ++i) {
      widest[i] = std::max(widest[i], fraction_width(row[i]));
    }
  }
  return widest;
}

// Numbers are padded on the right, so that their points line up.
std::string row_html(const std::vector<std::string>& cells, std::string_view tag,
                     const Alignments& alignments) {
  std::string html = "<tr>";
  for (std::size_t i = 0; i < alignments.size(); ++i) {
    const std::string cell = i < cells.size() ? cells[i] : "";
    const double widest = alignments[i].value_or(0);
    const double pad = tag == "td" ? widest - fraction_width(cell).value_or(widest) : 0;
    const std::string look = !alignments[i] ? R"( class="text")"
                             : pad > 0      ? fmt::format(R"( style="--pad:{}")", pad)
                                            : "";
    html += fmt::format("<{}{}>{}", tag, look, escape(cell, kCellWidth));
  }
  return html + '\n';
}

std::string table_html(const Summary::Section& section, std::size_t bytes) {
  const Table& table = section.table;
  const Alignments columns = alignments_of(table);
  const std::string facts = facts_html(section.facts, "facts");
  std::string html = fmt::format("<thead>{}<tbody>", row_html(table.heading, "th", columns));
  std::size_t shown = 0;
  for (; shown < std::min(table.rows.size(), kMaxTableRows); ++shown) {
    const std::string row = row_html(table.rows[shown], "td", columns);
    if (html.size() + row.size() + facts.size() > bytes) break;
    html += row;
  }
  std::string notes = escape(table.note, 400);
  const auto note_cut = [&notes](std::size_t count, std::string_view noun) {
    if (count == 0) return;
    notes += fmt::format("{}Not shown: {}.", notes.empty() ? "" : "\n", counted(count, noun));
  };
  note_cut(table.rows.size() - shown, "more row");
  note_cut(table.heading.size() - columns.size(), "more column");
  return fmt::format(R"(<div class="table"><h3>{}</h3><div class="scroll">)"
                     R"(<table style="max-width:{}px">{}</table></div>)"
                     R"(<p class="note">{}</p>{}</div>)",
                     escape(table.title, 120), 100 + 150 * columns.size(), html, notes, facts);
}

}  // namespace

std::string tables_html(const std::vector<Summary::Section>& sections, std::size_t bytes) {
  const std::size_t shown = std::min(sections.size(), kMaxTables);
  std::string html;
  for (std::size_t i = 0; i < shown; ++i) {
    html += table_html(sections[i], (bytes - std::min(bytes, html.size())) / (shown - i));
  }
  if (shown < sections.size()) {
    html += fmt::format(R"(<p class="note">Not shown: {}.</p>)",
                        counted(sections.size() - shown, "more table"));
  }
  return html;
}

std::string facts_html(const std::vector<Summary::Fact>& facts, std::string_view style) {
  std::string html;
  for (std::size_t i = 0; i < std::min(facts.size(), kMaxFacts); ++i) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escape(facts[i].label, kCellWidth),
                        escape(facts[i].value, 120));
  }
  if (facts.size() > kMaxFacts) {
    html += fmt::format("<div><dt>Not shown</dt><dd>{} more</dd></div>", facts.size() - kMaxFacts);
  }
  return html.empty() ? "" : fmt::format("<dl class=\"{}\">{}</dl>\n", style, html);
}

}  // namespace warpfit::report
