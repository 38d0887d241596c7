#pragma once

#include <optional>
#include <string>

#include "flags.hpp"
#include "warpfit/grouped.hpp"

namespace warpfit::table {

struct FitArguments;

/// The flags that make `fit` fit many models.
struct ManyArguments {
  std::optional<std::string> group;
  std::optional<Index> window;
  bool expanding = false;
  bool partial = false;
  std::optional<Index> min_rows;
  std::optional<ManyOutputs> outputs;

  bool has_windows() const { return window || expanding; }
  bool given() const { return group || has_windows(); }
};

void add_many_flags(Flags& flags, ManyArguments& many);

/// Throws InvalidArgument for a flag that many fits would ignore, or that needs them.
void check_many_flags(const Flags& flags, const FitArguments& fit);

}  // namespace warpfit::table
