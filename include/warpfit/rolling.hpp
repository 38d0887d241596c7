// A regression for each row, of a window that ends there.
#pragma once

#include <optional>

#include "warpfit/grouped.hpp"

namespace warpfit {

/// The most columns, features and targets together, that a rolling or expanding fit takes.
inline constexpr Index kMaxWindowColumns = 256;

/// Which rows each fit has. A row that does not count still keeps its place in a window.
struct Windows {
  /// The rows of each window. Without it, windows expand: each starts where its group does.
  std::optional<Index> length{};
  /// Also fit the shorter windows at the start of each group.
  bool partial = false;
  /// No window crosses these. Without them, all the rows are one group, in their order.
  std::optional<Groups> groups{};
};

/// Fit i is of the window that ends at row i of the input, however the rows are ordered. The cost
/// does not grow with the window. `recycled` is as for `fit_groups`.
WARPFIT_API ManyFits fit_windows(Context& context, const InputView& x, const InputView& y,
                                 const Windows& windows, const ManyOptions& options = {},
                                 ManyFits recycled = {});

}  // namespace warpfit
