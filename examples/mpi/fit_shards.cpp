// Least squares on a directory of CSV shards, which the ranks share out.
//   mpirun -n 4 fit_shards DIRECTORY TARGET FEATURE...
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <warpfit/mpi.hpp>
#include <warpfit/warpfit.hpp>

#include "design/choose_columns.hpp"
#include "design/table_reader.hpp"

namespace {

using namespace warpfit;
using Columns = std::vector<SourceColumn>;
using Paths = std::vector<std::string>;

Paths list_shards(const std::string& directory) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    const std::string path = entry.path();
    if (path.ends_with(".csv") || path.ends_with(".csv.gz")) paths.insert(path);
  }
  if (paths.empty()) throw InvalidArgument(directory + " has no .csv or .csv.gz file");
  return {paths.begin(), paths.end()};
}

// A run of the shards, in the order of their names.
Paths my_shards(MPI_Comm comm, const std::string& directory) {
  Paths all;
  mpi::together(comm, [&] { all = list_shards(directory); });
  std::size_t mine = 0;
  for (const std::string& path : all) mine += std::hash<std::string>()(path);
  std::size_t first = mine;
  MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, comm);
  mpi::together(comm, [&] {
    if (mine != first)
      throw InvalidArgument(directory + " does not hold the files that rank 0 sees");
  });

  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const auto start_of = [&](int r) { return all.begin() + std::ssize(all) * r / ranks; };
  return {start_of(rank), start_of(rank + 1)};
}

// The levels of the complete rows. Unlike a whole table, a shard may well have only one.
void find_shard_levels(table::TableFile& table, const table::ChosenColumns& chosen,
                       Columns& columns) {
  const std::vector<table::CellReader> cells = chosen.cells();
  std::vector<std::set<std::string>> levels(columns.size());
  table.read(cells, {.task = "Finding levels"}, [&](const table::RowBatch& batch) {
    for (std::size_t i = 0; i < batch.lines.size(); ++i) {
      const auto row = std::span(batch.values).subspan(i * cells.size(), cells.size());
      if (table::has_missing_value(row)) continue;
      for (std::size_t j = 0; j < columns.size(); ++j) {
        if (columns[j].kind == SourceColumn::Kind::text) levels[j].emplace(batch.word(row[j]));
        if (std::ssize(levels[j]) <= kMaxColumns) continue;
        throw InvalidArgument(table.locate(batch.lines[i], cells[j].column) + ": too many levels");
      }
    }
  });
  for (std::size_t j = 0; j < columns.size(); ++j) {
    columns[j].levels.assign(levels[j].begin(), levels[j].end());
  }
}

// None for a shard with no rows.
Columns survey_shard(const std::string& path, const table::ReadOptions& options,
                     const table::ColumnSelection& roles, table::Warnings& warnings) {
  if (std::filesystem::is_empty(path)) return {};
  table::TableFile table(path, options, table::expected_names(roles), warnings);
  table.settle({table.names().find(roles.targets[0])});  // Blank lines may hide later rows.
  if (!table.has_rows()) return {};
  const table::ChosenColumns chosen = table::choose_columns(table, roles, warnings);
  Columns columns;
  bool has_text = false;
  for (const table::FeatureColumn& feature : chosen.features) {
    columns.push_back(feature.source);
    has_text = has_text || feature.source.kind == SourceColumn::Kind::text;
  }
  if (has_text) find_shard_levels(table, chosen, columns);
  return columns;
}

std::string fit_directory(MPI_Comm comm, const std::string& directory,
                          const table::ColumnSelection& roles) {
  Context context = mpi::make_context(comm);
  const table::ReadOptions options{.threads = mpi::local_threads(comm)};
  table::Warnings warnings;
  Paths shards = my_shards(comm, directory);

  // Every rank must turn a text column into the same features.
  Columns columns;
  mpi::together(comm, [&] {
    std::erase_if(shards, [&](const std::string& path) {
      const Columns found = survey_shard(path, options, roles, warnings);
      try {
        columns = mpi::unite_columns(columns, found);
      } catch (const InvalidArgument& error) {
        throw InvalidArgument(path + " against earlier shards: " + error.what());
      }
      return found.empty();
    });
  });
  columns = mpi::agree_on_columns(comm, columns);

  Accumulator mine({.feature_names = table::term_names(columns),
                    .target_names = roles.targets,
                    .source_columns = columns});
  Index dropped = 0;
  mpi::together(comm, [&] {
    for (const std::string& path : shards) {
      table::TableReader shard(path, options, {.targets = roles.targets, .known_features = columns},
                               warnings);
      shard.read<double>([&](const table::EncodedChunk<double>& chunk) {
        mine.add(context, chunk.x(chunk.all()), chunk.y(chunk.all()));
        dropped += chunk.rows_dropped;
      });
    }
  });

  LeastSquaresFit fit = mpi::merge(comm, mine).solve(context);
  MPI_Allreduce(&dropped, &fit.rows_dropped, 1, MPI_INT64_T, MPI_SUM, comm);
  if (fit.status == FitStatus::inaccurate) throw InvalidArgument("no digit of the fit is correct");
  return to_text(summarize(fit, infer(fit)));
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;  // The reader and the sweep have threads, which make no MPI call.
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    if (argc < 4) throw InvalidArgument("usage: fit_shards DIRECTORY TARGET FEATURE...");
    const std::string summary = fit_directory(
        MPI_COMM_WORLD, argv[1], {.targets = {argv[2]}, .features = {argv + 3, argv + argc}});
    if (rank == 0) std::cout << summary;
  } catch (const std::exception& error) {
    if (rank == 0) table::write_message("error", error.what());  // Every rank has the same one.
    status = 2;
  }
  MPI_Finalize();
  return status;
}
