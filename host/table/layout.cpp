// Reads the first lines under each separator, and keeps the reading that makes the best table.
#include "table/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "table/cells.hpp"
#include "table/dates.hpp"
#include "table/input_text.hpp"
#include "table/record_checks.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

constexpr std::size_t kSampleRows = 300;
constexpr std::size_t kSampleFields = 200'000;

struct Row : Record {
  const char* end = nullptr;
  std::vector<CellKind> kinds;

  std::size_t count(CellKind kind) const { return std::ranges::count(kinds, kind); }
  std::size_t count_values() const { return kinds.size() - count(CellKind::missing); }
};

// The first rows that are not empty.
std::vector<Row> sample_rows(std::string_view text, char separator, const ReadOptions& options) {
  std::vector<Row> rows;
  FieldScanner scanner(text, separator, false, options.quote_mode.value_or(QuoteMode::multi_line));
  std::size_t fields = 0;
  for (Row row; rows.size() < kSampleRows && fields < kSampleFields && scanner.next_record(row);) {
    if (std::ranges::all_of(row.fields, &Field::blank)) continue;
    fields += row.fields.size();
    row.end = scanner.position();
    row.kinds.resize(row.fields.size());
    std::ranges::transform(row.fields, row.kinds.begin(),
                           [&](const Field& field) { return classify_cell(field.text, options); });
    rows.push_back(row);
  }
  return rows;
}

// The names on a header line, up to the last. In aligned columns, a "#" may come before them.
std::vector<std::string> names_on(const Row& row, char separator) {
  std::vector<std::string> names;
  for (const Field& field : std::span(row.fields).first(row.filled_width())) {
    names.push_back(field.value());
  }
  if (separator == kBlanks && !names.empty() && names.front() == "#") names.erase(names.begin());
  return names;
}

// c1, c2, ...
bool is_made_up_name(const std::wstring& name) {
  return name.size() > 1 && name.front() == 'c' &&
         name.find_first_not_of(L"0123456789", 1) == std::wstring::npos;
}

// pandas names its columns 0, 1, 2, ... by default.
bool counts_from_zero(const Row& row) {
  for (std::size_t column = 0; column < row.fields.size(); ++column) {
    if (row.fields[column].text != std::to_string(column)) return false;
  }
  return row.fields.size() > 2;
}

// How well the names, from the header or from --names, cover the rows' fields.
enum class Match { none, all_but_row_index, all };

// The start of the text under one separator.
class Reading {
 public:
  Reading(std::string_view text, char separator, const ReadOptions& options,
          const std::set<std::wstring>& expected)
      : separator_(separator),
        given_names_(options.names),
        rows_(sample_rows(text, separator, options)) {
    if (rows_.empty()) return;
    find_width();
    by_position_ = given_names_.size() >= width_ ||
                   (!expected.empty() && std::ranges::all_of(expected, is_made_up_name));
    find_numeric_columns();
    find_header(expected);
    for (const Row& row : body()) {
      if (row.fields.size() == width_) filled_width_ = std::max(filled_width_, row.filled_width());
    }
  }

  // The greatest is the best. A text of nothing but separators is empty. Spaces are common inside
  // words, so the numbers between them count for half.
  auto merit() const {
    const bool plausible =
        separator_ == kNoSeparator ? header_is_expected_ || given_names_.size() == 1 : width_ > 1;
    // A title can match by chance, so only names that the user knows outweigh the numbers.
    const Match names = header_is_expected_ || !given_names_.empty() ? match() : Match::none;
    const std::size_t bytes = splits_phrases() ? 0 : number_bytes_ + date_bytes_;
    return std::tuple(rows_.empty(), plausible, header_has_all_ && names != Match::none, bytes > 0,
                      header_is_expected_, names, bytes * (separator_ == kBlanks ? 1 : 2),
                      separator_ == kNoSeparator);
  }

  TableLayout layout(const TextHead& head, const ReadOptions& options) const;

 private:
  std::span<const Row> body() const { return std::span(rows_).subspan(first_data_row_); }

  // The field count of the rows that hold the most numbers.
  void find_width() {
    std::map<std::size_t, std::pair<std::size_t, std::size_t>> numbers_and_rows;
    for (const Row& row : rows_) {
      auto& [numbers, rows] = numbers_and_rows[row.fields.size()];
      numbers += row.count(CellKind::number);
      ++rows;
    }
    width_ = std::ranges::max_element(numbers_and_rows, {}, [](const auto& entry) {
               return entry.second;
             })->first;
  }

  void find_numeric_columns() {
    std::vector<int> lead(width_);  // Numbers less words.
    std::vector<int> date_counts(width_);
    std::vector<int> value_counts(width_);
    std::vector<std::size_t> bytes(width_);
    for (const Row& row : rows_) {
      if (row.fields.size() != width_) continue;
      for (std::size_t column = 0; column < width_; ++column) {
        const std::string_view cell = row.fields[column].text;
        if (row.kinds[column] != CellKind::missing) ++value_counts[column];
        if (row.kinds[column] == CellKind::text) {
          --lead[column];
          if (!read_date(cell).is_date()) continue;
          date_bytes_ += cell.size();
          ++date_counts[column];
        }
        if (row.kinds[column] != CellKind::number) continue;
        ++lead[column];
        bytes[column] += cell.size();
      }
    }
    for (std::size_t column = 0; column < width_; ++column) {
      numeric_.push_back(bytes[column] > 0 && lead[column] >= 0);
      number_bytes_ += bytes[column];
      const bool has_dates = 2 * date_counts[column] > value_counts[column];
      kinds_.push_back(numeric_.back() ? ColumnKind::number
                       : has_dates     ? ColumnKind::date
                                       : ColumnKind::text);
    }
  }

  std::size_t count_in_numeric_columns(const Row& row, CellKind kind) const {
    std::size_t count = 0;
    for (std::size_t column = 0; column < std::min(width_, row.kinds.size()); ++column) {
      if (numeric_[column] && row.kinds[column] == kind) ++count;
    }
    return count;
  }

  // True also of a damaged row, which must be reported and not passed over as a title.
  bool could_be_data(const Row& row) const {
    if (row.count(CellKind::text) == 0) return true;
    if (row.fields.size() != width_) return false;
    if (number_bytes_ == 0) return by_position_;
    return count_in_numeric_columns(row, CellKind::number) > 0 ||
           count_in_numeric_columns(row, CellKind::text) == 0;
  }

  // A spreadsheet pads a title with separators, so that it could be a row with missing values. It
  // is a title if a fuller row follows that has a name in every numeric column.
  std::size_t find_first_data_row() const {
    const std::size_t numeric_count = std::ranges::count(numeric_, true);
    auto start = rows_.begin();
    std::size_t max_value_count = 0;
    for (auto row = rows_.begin(); row != rows_.end() && numeric_count > 0; ++row) {
      if (row->fields.size() != width_) continue;
      if (row->count_values() > max_value_count &&
          count_in_numeric_columns(*row, CellKind::text) == numeric_count) {
        if (max_value_count > 0) start = row;
        break;
      }
      max_value_count = std::max(max_value_count, row->count_values());
    }
    return std::find_if(start, rows_.end(), [&](const Row& row) { return could_be_data(row); }) -
           rows_.begin();
  }

  // The header is the row with the most expected names; failing that, the fullest row above the
  // data. Names can be numbers, so the first row of what looks like data may be it as well.
  void find_header(const std::set<std::wstring>& expected) {
    first_data_row_ = find_first_data_row();
    // A header may lack the name of a row index, unless the user counts on a table without one.
    const std::size_t fewest_fields = width_ - (by_position_ ? 0 : 1);
    std::size_t max_bytes = 0;
    for (const std::wstring& name : expected) max_bytes = std::max(max_bytes, 4 * name.size());
    std::tuple<std::size_t, bool, std::size_t> best{};
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Row& row = rows_[i];
      if (i > first_data_row_ && count_in_numeric_columns(row, CellKind::text) == 0 &&
          could_be_data(row)) {
        continue;
      }
      const std::vector<std::string> names = names_on(row, separator_);
      const std::size_t found = std::ranges::count_if(names, [&](const std::string& name) {
        // Under a wrong separator, a name is a whole line.
        return trim(name).size() <= max_bytes && expected.contains(fold(name));
      });
      // With --names, a row of data may well hold one of them as a value.
      if (!given_names_.empty() && found < expected.size() && could_be_data(row)) continue;
      const bool spans_the_table = names.size() <= width_ && row.fields.size() >= fewest_fields;
      if (found == 0 && (i >= first_data_row_ || !spans_the_table)) continue;
      const std::tuple merit(found, spans_the_table, row.count_values());
      if (merit <= best) continue;
      best = merit;
      header_ = i;
    }
    header_is_expected_ = std::get<0>(best) > 0;
    header_has_all_ = header_is_expected_ && std::get<0>(best) >= expected.size();
    if (header_) first_data_row_ = *header_ + 1;
  }

  std::size_t title_rows() const { return header_.value_or(first_data_row_); }

  // R leaves the row names' column out of the header. They are never repeated.
  bool has_extra_first_field(std::size_t names) const {
    if (names + 1 != filled_width_) return false;
    std::set<std::string_view> labels;
    return std::ranges::all_of(
        body(), [&](const Row& row) { return labels.insert(row.fields.front().text).second; });
  }

  Match match() const {
    if (!given_names_.empty()) {
      const bool fits = given_names_.size() >= filled_width_ && given_names_.size() <= width_;
      return fits ? Match::all : Match::none;
    }
    if (!header_) return title_rows() == 0 ? Match::all : Match::none;
    const Row& header = rows_[*header_];
    if (has_extra_first_field(header.fields.size())) return Match::all_but_row_index;
    const bool fits =
        header.fields.size() >= filled_width_ && names_on(header, separator_).size() <= width_;
    return fits ? Match::all : Match::none;
  }

  // As blanks do with "Route 66 North": they find a number, but mostly words, and no header.
  bool splits_phrases() const {
    return separator_ == kBlanks && match() == Match::none &&
           2 * std::ranges::count(numeric_, true) <= std::ssize(numeric_);
  }

  void take_header(const TextHead& head, const Row& header, TableLayout& layout) const;
  void take_given_names(const TextHead& head, TableLayout& layout) const;

  char separator_;
  std::span<const std::string> given_names_;
  std::vector<Row> rows_;
  std::size_t width_ = 0;         // The field count of a row of data.
  std::size_t filled_width_ = 0;  // The same, without empty columns at the end.
  std::vector<bool> numeric_;
  std::vector<ColumnKind> kinds_;
  std::size_t number_bytes_ = 0;
  std::size_t date_bytes_ = 0;
  std::optional<std::size_t> header_;
  bool by_position_ = false;         // The user names columns as if there were no header.
  bool header_is_expected_ = false;  // It has one of the expected names.
  bool header_has_all_ = false;
  std::size_t first_data_row_ = 0;
};

// Leaves the name of a row index empty.
void Reading::take_header(const TextHead& head, const Row& header, TableLayout& layout) const {
  layout.names = names_on(header, separator_);
  layout.max_fields = std::max(width_, header.fields.size());
  if (has_extra_first_field(header.fields.size())) {
    layout.names.insert(layout.names.begin(), "");
    layout.notes.push_back(
        fmt::format("{}: the header is one field shorter than the rows, so their first field is "
                    "taken as a row index",
                    head.locate(header.start)));
  } else if (layout.names.size() < filled_width_) {
    layout.names.resize(std::min(header.fields.size(), filled_width_));
  }
}

void Reading::take_given_names(const TextHead& head, TableLayout& layout) const {
  const bool index_first = header_ && !layout.names.empty() && layout.names.front().empty() &&
                           given_names_.size() + 1 == layout.names.size();
  if (!index_first && match() != Match::all) {
    throw InvalidArgument(fmt::format("--names gives {}, but {} has {}",
                                      count_of(std::ssize(given_names_), "name"), head.file,
                                      count_of(static_cast<std::int64_t>(width_), "column")));
  }
  if (!index_first) layout.notes.clear();
  layout.names.assign(index_first ? 1 : 0, "");
  layout.names.insert(layout.names.end(), given_names_.begin(), given_names_.end());
}

TableLayout Reading::layout(const TextHead& head, const ReadOptions& options) const {
  if (rows_.empty()) throw InvalidArgument(fmt::format("{} is empty", head.file));
  if (width_ > kMaxFields) {
    throw InvalidArgument(fmt::format("{} has more than {} columns", head.file, kMaxFields));
  }
  TableLayout layout{
      .separator = separator_, .max_fields = width_, .sampled_kinds = kinds_, .options = &options};
  const char* rows = body().empty() ? end_of(head.text) : body().front().start;
  if (header_) {
    take_header(head, rows_[*header_], layout);
    rows = rows_[*header_].end;
  } else {
    layout.names.resize(filled_width_);
  }
  // With neither a header nor a title, empty rows at the start belong to the table too.
  const char* start =
      header_ || title_rows() > 0 ? rows : start_of(without_byte_order_mark(head.text));
  layout.rows_offset = static_cast<std::size_t>(start - head.text.data());
  layout.first_line = head.line_at(start);
  if (!given_names_.empty()) take_given_names(head, layout);
  layout.sampled_kinds.resize(layout.names.size(), ColumnKind::text);
  if (header_ && merges_rows(layout, {rows_[*header_].start, rows}, /*is_header=*/true)) {
    throw InvalidArgument(head.locate(rows_[*header_].start) + kMergedRowsMessage);
  }

  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    std::string& name = layout.names[column];
    if (name.size() > kMaxLabelBytes) {
      throw InvalidArgument(fmt::format("{}: the name of column {} is longer than {} bytes",
                                        head.file, column + 1, kMaxLabelBytes));
    }
    layout.named.push_back(!name.empty());
    const bool row_index = column == 0 && (header_ || !given_names_.empty());
    if (name.empty() && !row_index) name = fmt::format("c{}", column + 1);
  }
  if (!header_ && !body().empty() && counts_from_zero(body().front())) {
    layout.notes.push_back(fmt::format(
        "{}: 0, 1, 2, ... is read as data; if it is a header, remove it", head.locate(rows)));
  }
  if (title_rows() > 0) {
    layout.notes.push_back(fmt::format("{}: the table starts here; passed over {} above it",
                                       head.locate(header_ ? rows_[*header_].start : rows),
                                       count_of(static_cast<std::int64_t>(title_rows()), "line")));
  }
  return layout;
}

}  // namespace

std::string locate(std::string_view file, Index line) {
  return fmt::format("{}, line {}", file, line);
}

CellKind classify_cell(std::string_view cell, const ReadOptions& options) {
  if (is_missing(cell)) return CellKind::missing;
  if (Readings(cell).is_number()) return CellKind::number;
  const bool is_code = options.missing_codes && options.missing_codes->contains(cell);
  return is_code ? CellKind::missing : CellKind::text;
}

TableLayout find_layout(const TextHead& head, const ReadOptions& options,
                        const std::vector<std::string>& expected) {
  std::set<std::wstring> folded;
  for (const std::string& name : expected) folded.insert(fold(name));
  const std::string_view text = without_byte_order_mark(head.text);
  const auto read = [&](char separator) { return Reading(text, separator, options, folded); };
  if (options.separator) return read(*options.separator).layout(head, options);

  Reading best = read(',');
  for (const char separator : {'\t', ';', '|', kBlanks, kNoSeparator}) {
    Reading other = read(separator);
    if (other.merit() > best.merit()) best = std::move(other);
  }
  return best.layout(head, options);
}

}  // namespace warpfit::table
