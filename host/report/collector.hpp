#pragma once

#include <memory>
#include <string>
#include <vector>

#include "warpfit/source_column.hpp"
#include "warpfit/view.hpp"

namespace warpfit::report {

enum class Part { train, validation, test };

struct Collected;

/// Keeps what the plots need of any number of rows, in bounded memory. What it keeps does not
/// depend on how the rows are cut into chunks.
class Collector {
 public:
  /// `columns` says what the features are. If several `targets` predict one column, as quantiles
  /// do, `target_columns` names the columns, which the targets cycle through.
  Collector(const std::vector<SourceColumn>& columns, const std::vector<std::string>& targets,
            const std::vector<std::string>& target_columns = {});
  ~Collector();

  /// The next complete rows of a part, in the data's own units. The views are in host memory, and
  /// of any type and layout. A prediction need not be finite.
  void add(Part part, const InputView& x, const InputView& y, const InputView& predicted);

  const Collected& collected() const { return *collected_; }

 private:
  std::unique_ptr<Collected> collected_;
};

}  // namespace warpfit::report
