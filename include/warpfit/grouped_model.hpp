#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/grouped.hpp"
#include "warpfit/source_column.hpp"

namespace warpfit {

/// A linear model for each of some keys.
struct GroupedModel {
  Index features = 0;
  Index targets = 0;
  bool has_intercept = true;
  std::vector<std::int64_t> keys;    ///< In ascending order.
  std::vector<double> coefficients;  ///< keys x targets x terms; zero for an aliased term.

  // The caller sets these, or leaves them empty.
  std::string key_name;
  std::vector<std::string> key_labels;  ///< What each key stands for.
  std::vector<std::string> feature_names;
  std::vector<std::string> target_names;
  std::vector<SourceColumn> source_columns;
  /// Ascending flat indices into keys x targets x levels, where the levels are those of all
  /// `source_columns` in order. Each marks a level that no row of that fit had, so that the fit
  /// cannot predict it. Like the columns, they are carried for a front end.
  std::vector<Index> unseen_levels;

  /// The intercept, if there is one, and then the features.
  Index terms() const { return features + (has_intercept ? 1 : 0); }

  bool operator==(const GroupedModel&) const = default;
};

/// The groups that have coefficients, of what `fit_groups` gave for `groups`.
WARPFIT_API GroupedModel make_grouped_model(Context& context, const Groups& groups,
                                            const ManyFits& fits);

/// Predicts each row by the model of its key: rows x targets, in float64, in the memory of x. A row
/// with a NaN, or a key that the model lacks, gives NaN.
WARPFIT_API FlatArray<double> predict(Context& context, const GroupedModel& model,
                                      const InputView& x, const Groups& groups);

/// Writes the model atomically: on a FileError, a file already at `path` is as it was.
WARPFIT_API void save_model(const GroupedModel& model, const std::filesystem::path& path);

/// Reads a model, bit for bit as it was saved; throws FileError if the file is damaged.
WARPFIT_API GroupedModel load_grouped_model(const std::filesystem::path& path);

/// The bytes of the model's file.
WARPFIT_API std::string serialize(const GroupedModel& model);

/// The model that `serialize` gave `text` for. A FileError names `origin` as the file.
WARPFIT_API GroupedModel deserialize_grouped_model(std::string_view text,
                                                   std::string_view origin = "text");

}  // namespace warpfit
