// Many fits of one table, and the two ways to write them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/console.hpp"
#include "warpfit/grouped.hpp"

namespace warpfit::table {

struct ManyOutput {
  enum class Each { term, fit, row };

  std::string_view name;    ///< For --outputs, and in JSON.
  std::string_view column;  ///< In CSV. A term's name follows it.
  Each each;
  bool ManyOutputs::* wanted;
  FlatArray<double> ManyFits::* values;
};

inline constexpr std::array<ManyOutput, 7> kManyOutputs{{
    {"coefficients", "coef_", ManyOutput::Each::term, &ManyOutputs::coefficients,
     &ManyFits::coefficients},
    {"std_errors", "se_", ManyOutput::Each::term, &ManyOutputs::std_errors, &ManyFits::std_errors},
    {"residual_sd", "residual_sd", ManyOutput::Each::fit, &ManyOutputs::residual_sd,
     &ManyFits::residual_sd},
    {"r_squared", "r_squared", ManyOutput::Each::fit, &ManyOutputs::r_squared,
     &ManyFits::r_squared},
    {"rmse", "rmse", ManyOutput::Each::fit, &ManyOutputs::rmse, &ManyFits::rmse},
    {"fitted", "fitted", ManyOutput::Each::row, &ManyOutputs::fitted, &ManyFits::fitted},
    {"residuals", "residual", ManyOutput::Each::row, &ManyOutputs::residuals, &ManyFits::residuals},
}};

struct ManyResults {
  std::string model;
  ManyFits fits;                    ///< In host memory. It has coefficients.
  std::vector<ManyOutput> outputs;  ///< Those to write.
  std::vector<std::string> terms;
  std::vector<std::string> targets;
  bool grouped = false;
  bool windows = false;

  Index rows = 0;
  Index rows_used = 0;
  Index rows_dropped = 0;
  std::span<const std::string> labels;  ///< Of the groups.
  std::span<const std::int64_t> keys;   ///< Each row's group or kMissingLabel, or none.
  std::span<const double> times;        ///< Each row's, or none.
  bool dates = false;

  Index group_of(Index row) const { return grouped ? keys[row] : 0; }
};

void write_many_csv(const ManyResults& results, int threads);
void write_many_json(const ManyResults& results, const Warnings& warnings);

}  // namespace warpfit::table
