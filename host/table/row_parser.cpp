#include "table/row_parser.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "table/record_checks.hpp"
#include "table/short_decimal.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

// No UTF-8 text holds this byte, so with it as the mark only whole numbers parse.
constexpr char kNoMark = '\xff';
// Short rows join the batch this many values at a time.
constexpr std::size_t kStagedValues = 256;
constexpr double kSigns[] = {1, -1};

// What is tried first on a column's fields.
enum class Shortcut { none, read_number, pass_number };

// One column of the file.
struct Slot {
  std::vector<std::size_t> places;            // In the row.
  Shortcut shortcut = Shortcut::pass_number;  // The rest is for this.
  char mark = '.';
  bool may_label_metadata = false;  // It holds dates, or is the first column and holds numbers.
  std::size_t place = 0;
  double largest = 0;
};

Shortcut shortcut_for(CellType type) {
  if (type == CellType::number) return Shortcut::read_number;
  return type == CellType::presence ? Shortcut::pass_number : Shortcut::none;
}

// The mark of the numbers that can be read without a second look.
char plain_mark(DecimalSeparator mark, char separator) {
  if (mark == DecimalSeparator::unknown) return kNoMark;
  const char character = mark == DecimalSeparator::comma ? ',' : '.';
  return character == separator ? kNoMark : character;
}

// The fast path: a number is parsed where it lies, and its end is the end of its field. If the
// field holds anything else, the scanner stays at it.
bool consume_plain_number(FieldScanner& scanner, const Slot& slot, double* row) {
  scanner.skip_padding();
  const char* start = scanner.position();
  if (scanner.end() - start < 2) return false;
  const bool quoted = *start == '"';
  // A branch, which the next number's address then need not wait for.
  if (quoted) [[unlikely]]
    ++start;
  // Taking the sign here, without a branch, saves a misprediction in every other number.
  const bool negative = *start == '-';
  double size = 0;
  const char* stop = read_short_decimal(start, scanner.end(), scanner.separator(), slot.mark, size);
  if (stop == nullptr) {
    const auto [end, error] = fast_float::from_chars_advanced(
        start + static_cast<int>(negative), scanner.end(), size,
        fast_float::parse_options(fast_float::chars_format::general, slot.mark));
    if (error != std::errc() || std::signbit(size) || !(size <= slot.largest)) return false;
    stop = end;
  }
  row[slot.place] = size * kSigns[static_cast<int>(negative)];
  if (quoted && (stop == scanner.end() || *stop != '"')) return false;
  return scanner.end_field_at(quoted ? stop + 1 : stop);
}

// Likewise for a field whose value is not wanted. One that starts and ends as a number does is not
// missing.
bool pass_plain_number(FieldScanner& scanner, const Slot& slot, double* row) {
  const char* start = scanner.position();
  if (start == scanner.end() || *start < '-' || *start > '9') return false;
  const char* stop = scanner.plain_field_end(start);
  row[slot.place] = 0;
  return stop != start && is_digit(stop[-1]) && scanner.end_field_at(stop);
}

// Takes fields by one shortcut while it serves, and returns the slot after them.
template <auto kTakeField>
[[gnu::noinline, gnu::flatten]] const Slot* take_run(FieldScanner& __restrict scanner,
                                                     const Slot* slot, const Slot* last,
                                                     double* __restrict row) {
  const Shortcut shortcut = slot->shortcut;
  while (kTakeField(scanner, *slot, row)) {
    ++slot;
    if (slot == last || slot->shortcut != shortcut || scanner.record_ended()) break;
  }
  return slot;
}

class RowParser final : public BlockParser {
 public:
  RowParser(const TableLayout& layout, const std::vector<CellReader>& cells, const Pass& pass,
            const BatchConsumer& consume)
      : layout_(layout),
        cells_(cells),
        consume_(consume),
        audits_rows_(pass.audits_rows),
        skips_rows_(!layout.options->skipped_labels.empty()),
        slots_(layout.names.size(), Slot{.place = cells.size()}),
        rows_(kStagedValues + cells.size() + 1) {
    for (std::size_t place = 0; place < cells.size(); ++place) {
      const CellReader& cell = cells[place];
      Slot& slot = slots_[cell.column];
      slot.shortcut = slot.places.empty() ? shortcut_for(cell.type) : Shortcut::none;
      slot.places.push_back(place);
      slot.mark = plain_mark(cell.mark, layout.separator);
      slot.place = place;
      slot.largest = cell.largest;
      if (cell.type == CellType::number && cell.missing_codes != nullptr &&
          cell.missing_codes->has_numbers()) {
        coded_cells_.push_back(place);
      }
    }
    // The shortcuts would pass over a label of --skip-rows that looks like a number.
    const bool skips_numbers =
        std::ranges::any_of(layout.options->skipped_labels,
                            [](const std::string& label) { return is_digit(label.back()); });
    for (std::size_t column = 0; column < slots_.size(); ++column) {
      const ColumnKind kind = layout.sampled_kinds[column];
      slots_[column].may_label_metadata =
          kind == ColumnKind::date || (column == 0 && kind == ColumnKind::number);
      if (skips_numbers) slots_[column].shortcut = Shortcut::none;
    }
  }

  void parse(FieldScanner& scanner) override {
    batch_.values.clear();
    batch_.words.clear();
    batch_.lines.clear();
    batch_.empty_lines.clear();
    batch_.footer_line.reset();
    batch_.missing_counts.clear();
    batch_.labels.clear();
    unquoted_.clear();
    missing_cells_.clear();
    row_ = rows_.data();
    const std::size_t width = cells_.size();
    while (scanner.position() != scanner.end()) {
      const char* start = scanner.position();
      const Index line = scanner.line();
      if (take_row(scanner) &&
          (scanner.line() == line + 1 || !merges_rows(layout_, {start, scanner.position()}))) {
        if (!coded_cells_.empty()) mask_numeric_codes();
        if (!missing_cells_.empty()) count_missing_cells();
        batch_.lines.push_back(line);
        row_ += width;
        if (row_ >= rows_.data() + kStagedValues) keep_rows();
        continue;
      }
      scanner.restart_record(start, line);
      if (!consume_other_record(scanner)) break;
    }
    keep_rows();
  }

  void deliver(Index first_line) override {
    for (Index& line : batch_.lines) line += first_line;
    for (Index& line : batch_.empty_lines) line += first_line;
    if (batch_.footer_line) *batch_.footer_line += first_line;
    consume_(batch_);
  }

 private:
  void keep_rows() {
    batch_.values.insert(batch_.values.end(), rows_.data(), row_);
    row_ = rows_.data();
  }

  // False for a record that is empty, skipped, unfinished or invalid.
  [[gnu::flatten]] bool take_row(FieldScanner& scanner) {
    bool filled = false;
    const Slot* last = slots_.data() + slots_.size();
    for (const Slot* slot = slots_.data(); slot != last;) {
      if (slot != slots_.data() && scanner.record_ended()) return false;
      const Slot* first = slot;
      if (slot->shortcut == Shortcut::read_number) {
        slot = take_run<consume_plain_number>(scanner, slot, last, row_);
      } else if (slot->shortcut == Shortcut::pass_number) {
        slot = take_run<pass_plain_number>(scanner, slot, last, row_);
      }
      filled = filled || slot != first;
      if (slot != first) continue;
      const Field field = scanner.next_field();
      if (skips_rows_ && is_skipped_label(layout_, field.text)) return false;
      if (audits_rows_ && (slot->may_label_metadata || may_be_summary_label(field.text))) {
        add_labels(field.text, *slot);
      }
      // A lone "" is how CSV writers mark a missing value in a single column.
      filled = filled || !field.text.empty() || (field.quoted && slots_.size() == 1);
      for (const std::size_t place : slot->places) {
        if (!take_cell(field, place)) return false;
      }
      ++slot;
    }
    for (std::size_t fields = slots_.size(); !scanner.record_ended(); ++fields) {
      if (fields >= layout_.max_fields || !scanner.next_field().text.empty()) return false;
    }
    return filled && scanner.unclosed_quote() == nullptr;
  }

  bool take_cell(const Field& field, std::size_t place) {
    const CellReader& cell = cells_[place];
    const std::optional<double> value = cell.read(field);
    if (!value) return false;
    row_[place] = *value;
    if (std::isnan(*value)) {
      if (audits_rows_) add_missing_cell(cell.column, field.text);
    } else if (cell.type == CellType::word) {
      row_[place] = add_string(field);
    }
    return true;
  }

  [[gnu::noinline]] void add_missing_cell(std::size_t column, std::string_view spelling) {
    // A column that has several roles counts once.
    if (!missing_cells_.empty() && missing_cells_.back().first == column) return;
    missing_cells_.emplace_back(column, trim(spelling));
  }

  [[gnu::noinline]] void count_missing_cells() {
    for (const auto& [column, spelling] : missing_cells_)
      batch_.missing_counts.add(column, spelling);
    missing_cells_.clear();
  }

  // The shortcut reads a numeric code as a number.
  [[gnu::noinline]] void mask_numeric_codes() {
    for (const std::size_t index : coded_cells_) {
      const std::string* code = cells_[index].missing_codes->find_number(row_[index]);
      if (code == nullptr) continue;
      row_[index] = std::numeric_limits<double>::quiet_NaN();
      if (audits_rows_) add_missing_cell(cells_[index].column, *code);
    }
  }

  [[gnu::noinline]] void add_labels(std::string_view cell, const Slot& slot) {
    const std::size_t row = batch_.lines.size();
    if (may_be_summary_label(cell)) {
      if (const auto kind = classify_summary_label(cell))
        batch_.labels.push_back({row, *kind, cell});
    }
    const bool is_metadata = slot.may_label_metadata
                                 ? std::ranges::none_of(cell, is_digit) &&
                                       classify_cell(cell, *layout_.options) == CellKind::text
                                 : &slot == slots_.data() && cell.ends_with(':');
    if (is_metadata) batch_.labels.push_back({row, RowLabelKind::metadata, cell});
  }

  [[gnu::noinline]] double add_string(const Field& field) {
    const bool escaped = field.quoted && field.text.find('"') != std::string_view::npos;
    batch_.words.push_back(escaped ? unquoted_.emplace_back(field.value()) : trim(field.text));
    return static_cast<double>(batch_.words.size() - 1);
  }

  // Reads the record that `take_row` gave up on, and throws RowError if it is invalid. False if no
  // row of this block can follow.
  bool consume_other_record(FieldScanner& scanner) {
    missing_cells_.clear();
    while (!batch_.labels.empty() && batch_.labels.back().row == batch_.lines.size()) {
      batch_.labels.pop_back();
    }
    if (!scanner.next_record(record_)) return false;
    const RecordKind kind = classify_record(layout_, scanner, record_);
    if (kind == RecordKind::footer) {
      if (!scanner.more_follows()) batch_.footer_line = record_.line;
      return false;
    }
    if (kind == RecordKind::empty && record_.fields.size() >= slots_.size()) {
      batch_.empty_lines.push_back(record_.line);
    }
    if (kind != RecordKind::row) return true;
    for (const CellReader& cell : cells_) {
      const Field& field = record_.fields[cell.column];
      if (cell.read(field)) continue;
      throw_cell_error(layout_, record_, cell.column, cell.get_error_message(field.text));
    }
    return true;
  }

  const TableLayout& layout_;
  const std::vector<CellReader>& cells_;
  const BatchConsumer& consume_;
  bool audits_rows_;
  bool skips_rows_;
  std::vector<Slot> slots_;
  std::vector<std::size_t> coded_cells_;  // The indices of the cells that may hold a numeric code.
  std::vector<std::pair<std::size_t, std::string_view>> missing_cells_;  // Of the current row.
  std::vector<double> rows_;  // Those that are not yet in the batch.
  double* row_ = nullptr;  // The next of them, with a last place for the columns that are not read.
  Record record_;
  RowBatch batch_;
  std::deque<std::string> unquoted_;  // The words that had doubled quotes.
};

}  // namespace

std::unique_ptr<BlockParser> make_row_parser(const TableLayout& layout,
                                             const std::vector<CellReader>& cells, const Pass& pass,
                                             const BatchConsumer& consume) {
  return std::make_unique<RowParser>(layout, cells, pass, consume);
}

}  // namespace warpfit::table
