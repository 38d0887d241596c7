#include "design/table_reader.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "design/choose_columns.hpp"
#include "design/find_levels.hpp"
#include "design/lookalikes.hpp"
#include "design/row_encoder.hpp"
#include "table/column_totals.hpp"
#include "table/summary_rows.hpp"
#include "warpfit/error.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit::table {
namespace {

// Narrow chunks stay in the cache. Wide ones have enough rows to outweigh merging their moments.
Index chunk_rows(Index width) {
  constexpr Index kMinValues = 1 << 17;
  constexpr Index kMaxValues = 1 << 23;
  return std::clamp(8 * width * width, kMinValues, kMaxValues) / std::max<Index>(width, 1);
}

// On huge pages: else page faults cost as much as parsing.
template <class T>
void reserve_huge(std::vector<T>& values, Index count) {
  constexpr std::size_t kHugePage = 2 << 20;
  values.reserve(static_cast<std::size_t>(count));
  void* pages = values.data();
  std::size_t bytes = values.capacity() * sizeof(T);
  if (std::align(kHugePage, kHugePage, pages, bytes) != nullptr) {
    madvise(pages, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

void check_column_count(Index count) {
  if (count <= kMaxColumns) return;
  throw InvalidArgument(fmt::format(
      "a fit takes at most {} columns, not {}; choose some with --features", kMaxColumns, count));
}

ChosenColumns choose_with_levels(TableFile& table, const ColumnSelection& roles,
                                 Warnings& warnings) {
  ChosenColumns chosen = choose_columns(table, roles, warnings);
  if (roles.known_features.empty()) {
    check_column_count(std::ssize(chosen.features) + std::ssize(chosen.targets));
    find_levels(table, chosen, warnings);
    remove_reference_levels(table, roles, chosen);
  }
  return chosen;
}

// A model's missing-value codes apply to every table that it reads.
ReadOptions add_model_codes(ReadOptions options, const std::vector<SourceColumn>& columns) {
  for (const SourceColumn& column : columns) {
    if (!column.missing_codes) continue;
    if (!options.missing_codes) options.missing_codes.emplace();
    for (const std::string& code : *column.missing_codes) options.missing_codes->add(code);
  }
  return options;
}

}  // namespace

std::vector<std::string> term_names(const std::vector<SourceColumn>& columns) {
  std::vector<std::string> names;
  for (const SourceColumn& column : columns) {
    if (column.kind != SourceColumn::Kind::text) names.push_back(column.name);
    for (Index level = column.first_encoded_level(); level < std::ssize(column.levels); ++level) {
      names.push_back(column.name + '=' + column.levels[level]);
    }
  }
  return names;
}

class TableReader::Reader {
 public:
  Reader(const std::string& path, const ReadOptions& options, const ColumnSelection& roles,
         Warnings& warnings)
      : table(std::make_shared<TableFile>(path, add_model_codes(options, roles.known_features),
                                          expected_names(roles), warnings)),
        chosen(choose_with_levels(*table, roles, warnings)),
        encoder(*table, chosen, roles.keep_incomplete),
        roles_(roles),
        warnings_(warnings) {
    for (const FeatureColumn& feature : chosen.features) columns.push_back(feature.source);
    for (const CellReader& target : chosen.targets) {
      target_names.push_back(table->layout().names[target.column]);
    }
    if (roles.known_features.empty()) check_terms();
  }

  Index width() const { return encoder.features() + std::ssize(chosen.targets); }

  bool can_replay() const { return roles_.replay || table->is_seekable(); }

  const std::string& key_name(std::size_t key) const {
    return table->layout().names[chosen.keys.at(key).column];
  }

  template <Scalar T>
  EncodedChunk<T> make_samples(Index rows) const {
    EncodedChunk<T> samples{.features = encoder.features(), .targets = std::ssize(chosen.targets)};
    samples.keys.resize(chosen.keys.size());
    reserve_huge(samples.values, rows * width());
    reserve_huge(samples.lines, rows);
    return samples;
  }

  // Appends the rows to `samples`. When it has `max_rows` and one more comes, `flush` empties it.
  template <Scalar T>
  void read(EncodedChunk<T>& samples, Index max_rows, const std::function<void()>& flush) {
    const std::vector<CellReader> cells = chosen.cells();
    ColumnTotals totals(*table, cells);
    std::optional<SummaryRowDetector> summary_rows;
    if (!roles_.keep_totals && !chosen.targets.empty()) summary_rows.emplace(*table, chosen);
    missing_counts.clear();
    std::optional<Index> first_empty_line;
    bool any_complete = false;

    const auto append_row = [&](const RowBatch& batch, std::span<const double> row, Index line) {
      if (samples.rows() == max_rows) flush();
      encoder.append(batch, row, line, samples);
    };
    std::deque<Index> empty_lines;  // Of the empty rows that are still to be appended.
    const std::vector<double> empty_row(cells.size(), std::numeric_limits<double>::quiet_NaN());
    const auto append_empty_rows = [&](const RowBatch& batch, Index end_line) {
      for (; !empty_lines.empty() && empty_lines.front() < end_line; empty_lines.pop_front()) {
        append_row(batch, empty_row, empty_lines.front());
      }
    };

    table->read(cells, {.last = !roles_.replay, .audits_rows = true}, [&](const RowBatch& batch) {
      if (roles_.keep_empty_rows) {
        empty_lines.insert(empty_lines.end(), batch.empty_lines.begin(), batch.empty_lines.end());
      } else if (!first_empty_line && !batch.empty_lines.empty()) {
        first_empty_line = batch.empty_lines.front();
      }
      missing_counts.merge(batch.missing_counts);
      if (summary_rows) summary_rows->add(batch);
      const bool complete = totals.add(batch);
      if (complete && encoder.is_identity() && empty_lines.empty() &&
          std::ssize(batch.lines) <= max_rows - samples.rows()) {
        samples.values.insert(samples.values.end(), batch.values.begin(), batch.values.end());
        samples.lines.insert(samples.lines.end(), batch.lines.begin(), batch.lines.end());
        any_complete = any_complete || !batch.lines.empty();
        return;
      }
      for (std::size_t i = 0; i < batch.lines.size(); ++i) {
        const auto row = std::span(batch.values).subspan(i * cells.size(), cells.size());
        any_complete = any_complete || !has_missing_value(row);
        if (!complete && !encoder.keeps(row)) {
          ++samples.rows_dropped;
          continue;
        }
        append_empty_rows(batch, batch.lines[i]);
        append_row(batch, row, batch.lines[i]);
      }
      // In a table of one column, a blank line is a row only if another row follows it.
      if (table->layout().names.size() > 1) {
        append_empty_rows(batch, std::numeric_limits<Index>::max());
      }
    });

    if (!any_complete && !roles_.targets.empty()) totals.throw_no_rows();
    if (samples.rows() == 0) return;
    check_keys();
    if (roles_.float32) totals.check_float32_underflow();
    if (summary_rows) summary_rows->check(totals);
    if (roles_.keep_incomplete && first_empty_line && *first_empty_line < samples.lines.back()) {
      warnings_.add(
          fmt::format("{}: empty rows such as this are ignored, and get no line of output",
                      table::locate(table->name(), *first_empty_line)));
    }
  }

  std::shared_ptr<TableFile> table;
  ChosenColumns chosen;
  RowEncoder encoder;
  std::vector<SourceColumn> columns;
  std::vector<std::string> target_names;
  MissingCounts missing_counts;

 private:
  void check_keys() {
    for (std::size_t key = 0; key < chosen.keys.size(); ++key) {
      const std::vector<std::string>& labels = encoder.keys(key).all();
      if (!chosen.keys[key].is_categorical) check_numeric_keys(key_name(key), labels);
      warn_of_lookalikes(key_name(key), labels, warnings_);
    }
  }

  void check_terms() {
    check_column_count(width());
    // A text column has no levels if no row is complete, and reading says which column is to blame.
    if (std::ranges::any_of(columns, [](const SourceColumn& column) {
          return column.kind == SourceColumn::Kind::text && column.levels.empty();
        })) {
      const std::vector<CellReader> cells = chosen.cells();
      ColumnTotals totals(*table, cells);
      table->read(cells, {.last = true}, [&](const RowBatch& batch) { totals.add(batch); });
      totals.throw_no_rows();
    }
    if (encoder.features() == 0 && !roles_.intercept) {
      throw InvalidArgument(fmt::format(
          "{} has no column left to be a feature, and --no-intercept leaves no other term",
          table->name()));
    }
  }

  ColumnSelection roles_;
  Warnings& warnings_;
};

TableReader::TableReader(const std::string& path, const ReadOptions& options,
                         const ColumnSelection& roles, Warnings& warnings)
    : reader_(std::make_unique<Reader>(path, options, roles, warnings)) {}
TableReader::TableReader(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const std::string& TableReader::name() const { return reader_->table->name(); }
std::string TableReader::locate(Index line) const { return table::locate(name(), line); }
const std::vector<SourceColumn>& TableReader::columns() const { return reader_->columns; }
const std::vector<std::string>& TableReader::target_names() const { return reader_->target_names; }

const std::vector<std::string>& TableReader::key_labels(std::size_t key) const {
  return reader_->encoder.keys(key).all();
}

const std::string& TableReader::key_name(std::size_t key) const { return reader_->key_name(key); }

bool TableReader::times_are_dates() const {
  const std::optional<CellReader>& time = reader_->chosen.time;
  return time && time->type == CellType::date;
}

bool TableReader::can_replay() const { return reader_->can_replay(); }

std::string TableReader::explain_missing_values(const std::string& message) const {
  const std::string counts = reader_->missing_counts.format(reader_->table->layout().names);
  return counts.empty() ? message : message + ": " + counts;
}

template <Scalar T>
void TableReader::read(const std::function<void(const EncodedChunk<T>&)>& consume) {
  const Index rows = chunk_rows(reader_->width());
  EncodedChunk<T> chunk = reader_->make_samples<T>(std::min(rows, reader_->table->likely_rows()));
  reader_->read(chunk, rows, [&] {
    consume(chunk);
    chunk.truncate(0);
    chunk.rows_dropped = 0;
  });
  if (chunk.rows() > 0) consume(chunk);
}

template <Scalar T>
EncodedChunk<T> TableReader::load() {
  const Index likely = reader_->table->likely_rows();
  EncodedChunk<T> samples = reader_->make_samples<T>(likely + likely / 4);
  reader_->read(samples, std::numeric_limits<Index>::max(), {});
  return samples;
}

ColumnScan TableReader::scan() const {
  std::vector<std::size_t> places;
  for (const FeatureColumn& feature : reader_->chosen.features)
    places.push_back(feature.cells.column);
  for (const CellReader& target : reader_->chosen.targets) places.push_back(target.column);
  return {reader_->table, std::move(places)};
}

template void TableReader::read(const std::function<void(const EncodedChunk<float>&)>&);
template void TableReader::read(const std::function<void(const EncodedChunk<double>&)>&);
template EncodedChunk<float> TableReader::load();
template EncodedChunk<double> TableReader::load();

}  // namespace warpfit::table
