// Text in a row that suggests that the row is not an observation.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace warpfit::table {

enum class RowLabelKind {
  total,            ///< Total, Sum, Subtotal and the like.
  qualified_total,  ///< Such as "East Total" or "Total 2024", which may also be a name.
  average,          ///< Average, Mean or Median.
  metadata,         ///< A word among dates or row numbers, or a first field that ends in a colon.
};

struct RowLabel {
  std::size_t row;  ///< The index in its batch.
  RowLabelKind kind;
  std::string_view text;
};

/// A test of a few bytes that rejects nearly every cell for which `classify_summary_label` gives
/// nothing.
inline bool may_be_summary_label(std::string_view cell) {
  if (cell.size() < 3) return false;
  const auto pack = [](const char* bytes) {
    return (bytes[0] & 0xff) | (bytes[1] & 0xff) << 8 | (bytes[2] & 0xff) << 16 | 0x20'2020;
  };
  const int prefix = pack(&cell.front());
  const int suffix = pack(&cell[cell.size() - 3]);
  return prefix == pack("tot") || prefix == pack("sum") || prefix == pack("sub") ||
         prefix == pack("ave") || prefix == pack("avg") || prefix == pack("mea") ||
         prefix == pack("med") || suffix == pack("tal") || suffix == pack("amt") ||
         suffix == pack("\u8ba1") || suffix == pack("\u8a08") || cell.back() == ':';
}

/// Any kind but `metadata`, or nothing if `cell` does not name a summary.
std::optional<RowLabelKind> classify_summary_label(std::string_view cell);

}  // namespace warpfit::table
