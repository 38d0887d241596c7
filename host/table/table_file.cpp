#include "table/table_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "table/dates.hpp"
#include "table/row_parser.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// Enough for the survey's rows and a title; of very long lines, only a few.
TextHead read_head(InputText& input) {
  constexpr Index kEnoughLines = kSurveyRows + kSurveyRows / 5;
  constexpr Index kMinLines = 10;
  TextHead head{.file = input.file().name()};
  Index lines = 0;
  try {
    for (std::string block; head.more_follows && lines < kEnoughLines &&
                            head.text.size() < kMaxRowBytes / (lines < kMinLines ? 1 : 4);) {
      head.more_follows = input.read_lines(block);
      input.check_encoding(block);
      lines += count_line_ends(block);
      head.text += block;
    }
  } catch (const RowError& error) {
    throw InvalidArgument(locate(head.file, 1 + lines + error.line) + error.message);
  }
  return head;
}

Index guess_rows(const TextHead& head, const InputFile& file) {
  const auto read = static_cast<double>(std::max<std::size_t>(file.position(), 1));
  const double heads = static_cast<double>(file.size().value_or(file.position())) / read;
  return std::llround(heads * static_cast<double>(head.line_at(end_of(head.text))));
}

std::string iso_date(double days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(std::lround(std::floor(days))))};
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace

TableFile::TableFile(const std::string& path, ReadOptions options,
                     const std::vector<std::string>& expected, Warnings& warnings)
    : options_(std::move(options)),
      warnings_(warnings),
      input_(path, options_.encoding),
      head_(read_head(input_)),
      likely_rows_(guess_rows(head_, input_.file())),
      layout_(find_layout(head_, options_, expected)),
      names_(head_.file, layout_.names),
      survey_(head_, layout_, options_) {
  for (const std::string& note : layout_.notes) warnings.add(note);
}

bool TableFile::has_rows() const {
  for (std::size_t column = 0; column < layout_.names.size(); ++column) {
    if (tally(column).kind() != ColumnKind::empty) return true;
  }
  return false;
}

std::string TableFile::locate(Index line, std::size_t column) const {
  return fmt::format("{}, column {}", table::locate(name(), line), quote(layout_.names[column]));
}

std::map<std::size_t, ColumnKind> TableFile::find_declared_kinds() const {
  std::map<std::size_t, ColumnKind> kinds;
  for (const std::size_t column : names_.find_all(options_.text_columns)) {
    kinds[column] = ColumnKind::text;
  }
  for (const std::size_t column : names_.find_all(options_.numeric_columns)) {
    if (kinds.emplace(column, ColumnKind::number).second) continue;
    throw InvalidArgument(
        fmt::format("column {} is in both --text and --numeric", quote(layout_.names[column])));
  }
  return kinds;
}

void TableFile::settle(const std::vector<std::size_t>& columns) {
  survey_.settle(columns, [this](const ParserFactory& make_parser) {
    run({.task = "Surveying columns"}, make_parser);
  });
}

CellReader TableFile::reader(std::size_t column, CellType type) {
  CellReader reader = survey_.reader(column, type);
  const auto warn_once = [&](bool& warned, const Example& example, std::string_view reading) {
    if (std::exchange(warned, true)) return;
    warnings_.add(fmt::format("{}: {} is read as {}", locate(example.line, column),
                              quote(example.text), reading));
  };
  // Spreadsheets in any language write tabs, and lone columns.
  const Example& number = tally(column).ambiguous_number;
  if (type == CellType::number && layout_.separator != ',' && layout_.separator != kBlanks &&
      reader.mark == DecimalSeparator::presumed_point &&
      number.text.find('.') != std::string::npos) {
    warn_once(warned_of_points_, number,
              "a fraction; if the point marks thousands, use --decimal comma");
  }
  const Example& date = tally(column).short_year;
  const std::optional<double> days = read_date(date.text).under(reader.date_order);
  if (type == CellType::date && days) {
    warn_once(warned_of_years_, date,
              iso_date(*days) + ": a two-digit year comes last, and is from 1969 to 2068");
  }
  return reader;
}

void TableFile::read(const std::vector<CellReader>& cells, const Pass& pass,
                     const BatchConsumer& consume) {
  const BatchConsumer consume_batch = [&](const RowBatch& batch) {
    if (batch.footer_line) {
      warnings_.add(table::locate(name(), *batch.footer_line) +
                    ": the table ends above this line; passed over the notes from here on");
    }
    consume(batch);
  };
  run(pass, [&] { return make_row_parser(layout_, cells, pass, consume_batch); });
}

void TableFile::run(const Pass& pass, const ParserFactory& make_parser) {
  input_.rewind(layout_.rows_offset, pass.last);
  parse_in_parallel(input_, layout_, options_, pass.task, make_parser);
}

}  // namespace warpfit::table
