#pragma once

#include <cstdint>
#include <vector>

#include "design/encoded_chunk.hpp"
#include "table/console.hpp"
#include "warpfit/source_column.hpp"

namespace warpfit::table {

struct SplitOptions {
  double validation = 0;  ///< Shares of the complete rows.
  double test = 0;
  bool random = true;  ///< Else the last rows are held out.
  std::uint64_t seed = 0;
};

struct Split {
  RowRange train;
  RowRange validation;
  RowRange test;
};

/// Divides the rows into three runs, in this order; a random split moves the held-out rows to the
/// end. Throws InvalidArgument if a part would be empty.
///
/// A model can know only the levels of its training rows. Any other level is taken out of `columns`
/// and of the features, and the held-out rows that have it are left out, with a warning.
template <Scalar T>
Split split_samples(EncodedChunk<T>& samples, std::vector<SourceColumn>& columns,
                    const SplitOptions& options, Warnings& warnings);

}  // namespace warpfit::table
