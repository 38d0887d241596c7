#include "table/survey.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "table/record_checks.hpp"
#include "table/sizes.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

constexpr std::size_t kSurveyCells = 200'000;

// Adds the cells of `columns` to `totals`, which has a tally for every column of the file.
class TallyParser final : public BlockParser {
 public:
  TallyParser(const TableLayout& layout, const std::vector<std::size_t>& columns,
              std::vector<Tally>& totals,
              std::size_t max_rows = std::numeric_limits<std::size_t>::max())
      : layout_(layout), columns_(columns), totals_(totals), max_rows_(max_rows) {}

  void parse(FieldScanner& scanner) override {
    tallies_.assign(columns_.size(), {});
    const std::optional<MissingCodes>& codes = layout_.options->missing_codes;
    for (rows_ = 0; rows_ < max_rows_ && scanner.next_record(record_);) {
      const RecordKind kind = classify_record(layout_, scanner, record_);
      if (kind == RecordKind::footer) break;
      if (kind != RecordKind::row) continue;
      ++rows_;
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        const Field& field = record_.fields[columns_[i]];
        if (!codes || !codes->contains(field.text))
          tallies_[i].add(field, record_.line, codes.has_value());
      }
    }
  }

  void deliver(Index first_line) override {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      totals_[columns_[i]].merge(tallies_[i], first_line);
    }
  }

  std::size_t rows() const { return rows_; }

 private:
  const TableLayout& layout_;
  const std::vector<std::size_t>& columns_;
  std::vector<Tally>& totals_;
  std::size_t max_rows_;
  std::size_t rows_ = 0;
  Record record_;
  std::vector<Tally> tallies_;
};

}  // namespace

Survey::Survey(const TextHead& head, const TableLayout& layout, const ReadOptions& options)
    : layout_(layout), options_(options), tallies_(layout.names.size()) {
  std::vector<std::size_t> columns(tallies_.size());
  std::iota(columns.begin(), columns.end(), 0);
  TallyParser parser(
      layout, columns, tallies_,
      std::min(kSurveyRows, kSurveyCells / std::max<std::size_t>(columns.size(), 1)));
  FieldScanner scanner = layout.make_scanner(std::string_view(head.text).substr(layout.rows_offset),
                                             head.more_follows);
  try {
    parser.parse(scanner);
  } catch (const RowError& error) {
    throw InvalidArgument(locate(head.file, layout.first_line + error.line) + error.message);
  }
  parser.deliver(layout.first_line);
  const bool saw_all = !head.more_follows && scanner.position() == scanner.end();
  for (const Tally& tally : tallies_) {
    settled_.push_back(saw_all ||
                       tally.is_conclusive(parser.rows(), options.date_order.has_value()));
  }
  find_shared_mark();
}

void Survey::settle(const std::vector<std::size_t>& columns,
                    const std::function<void(const ParserFactory&)>& run_pass) {
  std::vector<std::size_t> doubtful;
  for (const std::size_t column : columns) {
    if (settled_[column]) continue;
    settled_[column] = true;
    tallies_[column] = {};
    doubtful.push_back(column);
  }
  if (doubtful.empty()) return;
  run_pass([&] { return std::make_unique<TallyParser>(layout_, doubtful, tallies_); });
  find_shared_mark();
}

CellReader Survey::reader(std::size_t column, CellType type) const {
  const Tally& found = tallies_[column];
  CellReader reader{.column = column,
                    .type = type,
                    .mark = found.mark().value_or(shared_mark_),
                    .date_order = options_.date_order ? options_.date_order : found.date_order(),
                    .missing_codes = options_.missing_codes ? &*options_.missing_codes : nullptr,
                    .is_categorical = type == CellType::word};
  if (options_.decimal_mark) {
    reader.mark = options_.decimal_mark == ',' ? DecimalSeparator::comma : DecimalSeparator::point;
  }
  return reader;
}

// Semicolons suggest decimal commas, and commas between fields speak against them, but neither is
// proof.
void Survey::find_shared_mark() {
  const auto shown = [&](DecimalSeparator mark) {
    return std::ranges::any_of(tallies_, [&](const Tally& tally) { return tally.mark() == mark; });
  };
  const bool point = shown(DecimalSeparator::point);
  if (shown(DecimalSeparator::comma)) {
    shared_mark_ =
        point || layout_.separator == ',' ? DecimalSeparator::unknown : DecimalSeparator::comma;
  } else if (point) {
    shared_mark_ = DecimalSeparator::point;
  } else {
    shared_mark_ =
        layout_.separator == ';' ? DecimalSeparator::unknown : DecimalSeparator::presumed_point;
  }
}

}  // namespace warpfit::table
