// Reads any bytes as `describe`, `fit` and `predict` do. The reader may refuse them, but what it
// accepts must be consistent, and the same from one pass to the next.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "design/split.hpp"
#include "design/table_reader.hpp"
#include "target.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

std::string as_file(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = memfd_create("table", 0);
  require(ftruncate(descriptor, 0) == 0 &&
              pwrite(descriptor, data, size, 0) == static_cast<ssize_t>(size),
          "the input is written");
  return std::string("/proc/self/fd/").append(std::to_string(descriptor));
}

// The flags follow from the input's length, so that any table is a seed as it stands.
ReadOptions options_for(std::size_t size) {
  ReadOptions options{.threads = size % 16 == 0 ? 3 : 1};
  if (size % 7 == 0) options.encoding = std::array{"windows-1252", "GBK", "UTF-16LE"}[size % 3];
  if (size % 11 == 0) options.names = {"a", "b", "c"};
  if (size % 5 == 0) options.date_order = DateOrder::day_first;
  return options;
}

// What a model of these samples would be given, when it is asked to predict their own file.
void check_prediction(const std::string& path, const ReadOptions& options, const TableReader& table,
                      const EncodedChunk<double>& samples, Warnings& warnings) {
  const ColumnSelection roles{.known_features = table.columns(),
                              .intercept_only = table.columns().empty(),
                              .keep_totals = true,
                              .keep_incomplete = true};
  TableReader again(path, options, roles, warnings);
  again.read<float>([&](const EncodedChunk<float>& chunk) {
    require(chunk.width() == samples.features, "predict has the fit's features");
  });
}

void read_table(const std::string& path, std::size_t size) {
  const ReadOptions options = options_for(size);
  Warnings warnings;
  const ColumnScan scan(path, options, warnings);
  const std::vector<ColumnScan::Column>& columns = scan.columns();
  Index last_line = 0;
  scan.read([&](const RowBatch& batch) {
    require(batch.values.size() == batch.lines.size() * columns.size(), "rows are whole");
    for (const Index line : batch.lines)
      require(line > std::exchange(last_line, line), "lines rise");
  });

  ColumnSelection roles{.targets = {columns.back().name}, .float32 = size % 4 == 1, .replay = true};
  if (size % 3 == 0) roles.keys = {columns.front().name};
  if (size % 13 == 0) roles.weights = roles.time = columns.front().name;
  TableReader table(path, options, roles, warnings);
  EncodedChunk<double> samples = table.load<double>();
  require(samples.features == std::ssize(term_names(table.columns())), "each term has a name");
  require(std::ssize(samples.values) == samples.rows() * samples.width(), "samples are whole");
  require(std::ranges::all_of(samples.values, [](double value) { return std::isfinite(value); }),
          "samples are finite");
  require(table.load<double>().values == samples.values, "a second pass agrees");

  check_prediction(path, options, table, samples, warnings);
  std::vector<SourceColumn> trained = table.columns();
  const Split split = split_samples(samples, trained, {.test = 0.4}, warnings);
  require(split.test.first + split.test.count == samples.rows(), "the parts cover the rows");
  require(samples.features == std::ssize(term_names(trained)), "each trained term has a name");
}

}  // namespace
}  // namespace warpfit::table

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  [[maybe_unused]] static const char* locale = std::setlocale(LC_CTYPE, "C.UTF-8");
  try {
    warpfit::table::read_table(warpfit::table::as_file(data, size), size);
  } catch (const warpfit::InvalidArgument&) {  // NOLINT(bugprone-empty-catch): a clean refusal.
  } catch (const warpfit::FileError&) {        // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
