#pragma once

#include "warpfit/accumulator.hpp"

namespace warpfit {

/// Gives a model all that an accumulator knows of its columns.
inline void name_model(LinearModel& model, const AccumulatorOptions& names) {
  model.feature_names = names.feature_names;
  model.target_names = names.target_names;
  model.source_columns = names.source_columns;
}

}  // namespace warpfit
