#include "table/row_labels.hpp"

#include <algorithm>
#include <initializer_list>

#include "table/cells.hpp"
#include "table/text.hpp"

namespace warpfit::table {

std::optional<RowLabelKind> classify_summary_label(std::string_view cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  cell = trim(cell);
  const auto is_one_of = [](std::string_view text, std::initializer_list<std::string_view> labels) {
    return std::ranges::any_of(
        labels, [text](std::string_view label) { return is_spelling_of(text, label); });
  };
  if (is_one_of(cell, {"total", "totals", "grand total", "subtotal", "sub-total", "sub total",
                       "sum", "totale", "totaal", "summe", "gesamt", "insgesamt", "\u5408\u8ba1",
                       "\u603b\u8ba1", "\u5c0f\u8ba1", "\u5408\u8a08", "\u5c0f\u8a08"})) {
    return RowLabelKind::total;
  }
  if (is_one_of(cell, {"average", "avg", "mean", "median"})) return RowLabelKind::average;
  const std::string_view first_word = cell.substr(0, cell.find_first_of(" ,:"));
  const std::string_view last_word = cell.substr(cell.rfind(' ') + 1);
  if (is_one_of(first_word, {"total", "totals", "subtotal", "sum"}) ||
      is_one_of(last_word, {"total", "subtotal"})) {
    return RowLabelKind::qualified_total;
  }
  return {};
}

}  // namespace warpfit::table
