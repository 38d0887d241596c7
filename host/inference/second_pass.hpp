// Reading a fit's data again.
#pragma once

#include <span>
#include <vector>

#include "inference/whitened_fit.hpp"
#include "runtime/backends.hpp"
#include "runtime/row_lists.hpp"
#include "warpfit/inference.hpp"

namespace warpfit {

/// The data of a fit, checked against it, and the backend that reads it.
class SecondPass {
 public:
  SecondPass(Context& context, const LeastSquaresFit& fit, const InputView& x, const InputView& y,
             const RowOptions& options);

  Backend& backend() const { return backend_; }
  const Dataset& data() const { return data_; }

  /// Every row's values, with NaN for a dropped row. Without `with_leverage`, the leverage means
  /// nothing.
  struct RowValues {
    std::vector<double> residuals;  ///< Target by target.
    std::vector<double> leverage;
    std::vector<double> weights;
  };
  RowValues row_values(const WhitenedFit& whitened, bool with_leverage) const;

  /// The rows that count, in order of time.
  std::vector<Index> used_rows(const RowValues& values) const;
  /// The same, or none if they are all the rows in their own order. It may read the data.
  std::vector<Index> used_rows(const WhitenedFit& whitened) const;

  /// Throws InvalidArgument unless the leverages add up to `rank`, as those of the fit's own
  /// features and weights do.
  void check_leverage(double sum, Index rank) const;

 private:
  const LeastSquaresFit& fit_;
  std::span<const Index> order_;
  Dataset data_;
  Backend& backend_;
};

/// Writes the first `columns` outputs of the `listed` rows, or of all, into `out`, from its
/// `first_column` on.
void write_mapped_rows(Backend& backend, const RowTransform& map, const Dataset& data,
                       Index columns, const OutputView& out, Index first_column,
                       std::span<const Index> listed = {});

}  // namespace warpfit
