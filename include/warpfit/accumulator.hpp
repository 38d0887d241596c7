#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/least_squares.hpp"

namespace warpfit {

/// What a stream holds. The first four are as in LeastSquaresOptions.
struct AccumulatorOptions {
  bool intercept = true;
  Missing missing = Missing::error;
  Form form = Form::automatic;
  std::vector<Index> degrees{};
  std::vector<std::string> feature_names{};    ///< Empty, or one a feature. The model gets them.
  std::vector<std::string> target_names{};     ///< Empty, or one a target.
  std::vector<SourceColumn> source_columns{};  ///< Empty, or where the features came from.
};

/// How an Accumulator is solved.
struct SolveOptions {
  bool minimum_norm = false;  ///< As in LeastSquaresOptions.
};

/// Least squares on rows that come in chunks, in memory that does not grow with them. The answer
/// is that of one fit of all the rows, to rounding, however they were cut and ordered. A call that
/// throws changes nothing. Copies are cheap and independent.
class WARPFIT_API Accumulator {
 public:
  /// The first chunk fixes the numbers of features and targets.
  explicit Accumulator(AccumulatorOptions options = {});

  /// Holds the rows of a fit, with its model's columns.
  explicit Accumulator(const LeastSquaresFit& fit);

  /// Takes a chunk, which may have no rows, and is not needed after the call. Without weights,
  /// each row has a weight of one. An error counts rows from the chunk's first.
  void add(Context& context, const InputView& x, const InputView& y,
           const std::optional<InputView>& weights = {});

  /// Takes the other's rows. Throws InvalidArgument unless the two agree in their columns, names,
  /// degrees and intercept, or if they overlap.
  void merge(const Accumulator& other);

  /// Whether both hold the rows of the same file, so that `merge` would count them twice. `load`
  /// identifies a file by its contents, until `add` changes them. A merged accumulator lists the
  /// files that it holds, also when it is saved.
  bool overlaps(const Accumulator& other) const;

  /// The fit of the rows so far, on the context's CPU threads. Its `form` is the most careful that
  /// a chunk took, and its `device` is the last chunk's. Throws InvalidArgument if no row counts.
  LeastSquaresFit solve(Context& context, const SolveOptions& options = {}) const;

  const AccumulatorOptions& options() const { return options_; }
  Index rows_used() const;
  Index rows_dropped() const;
  /// Null before the first chunk.
  const std::shared_ptr<const Moments>& moments() const { return moments_; }

  /// The bytes of its file, which hold it bit for bit.
  std::string serialize() const;
  /// The accumulator that `serialize` gave `text` for. A FileError names `origin` as the file.
  static Accumulator deserialize(std::string_view text, std::string_view origin = "text");

  /// Writes atomically: on a FileError, a file already at `path` is as it was.
  void save(const std::filesystem::path& path) const;
  /// Throws FileError if the file is damaged.
  static Accumulator load(const std::filesystem::path& path);

 private:
  std::vector<std::string> list_file_ids() const;

  AccumulatorOptions options_;
  std::shared_ptr<const Moments> moments_;
  std::vector<std::string> part_ids_;  // Sorted ids of the files that were merged into it.
  // The id of the file that `load` read, until rows are added. A file cannot list its own id.
  std::string file_id_;
};

}  // namespace warpfit
