// Every public call that can reach a GPU, on small data. package/public_api.py checks that none is
// missing.
#pragma once

#include <iosfwd>
#include <optional>
#include <vector>

#include "warpfit/warpfit.hpp"

namespace warpfit::testing {

/// What the calls take: rows of three features and a target, in one kind of memory, and models of
/// them.
class CallData {
 public:
  static constexpr Index kFeatures = 3;

  /// `owner` places the data and the groups, and outlives this object.
  CallData(Context& owner, Memory memory, Index rows);

  /// The numbers that a call returned, and those that it left in `out` or `many`. The next call
  /// finds neither.
  std::vector<double> collect(std::vector<double> returned);

  /// The first columns of a matrix that is otherwise NaN.
  OutputView out(Index columns);
  bool wrote_out() const { return written_columns_ > 0; }

  InputView x;
  InputView y;
  InputView weights;
  InputView x_with_nan;  ///< With a NaN.
  RowLabels labels;
  std::vector<std::int64_t> clusters;
  std::optional<Groups> groups;
  Index iterations = 2;  ///< Or epochs.

  LeastSquaresFit fit;  ///< Its model has an uncertainty.
  NetworkModel network;
  GroupedModel grouped;
  std::vector<Accumulator> halves;

  ManyFits many;  ///< The last result that stays in the memory of the input.

 private:
  OutputView place(void* values, Index columns);
  void clear_out();

  Context& owner_;
  Context cpu_{Device::cpu(), {.threads = 1}};
  Memory memory_;
  Index rows_;
  std::vector<Matrix<double>> matrices_;
  OutputView out_;
  Index written_columns_ = 0;
};

struct PublicCall {  // NOLINT(clang-analyzer-optin.performance.Padding): initialised by position.
  const char* name;
  std::vector<double> (*run)(Context& context, CallData& data);
  bool iterates = false;  ///< Whether it runs for CallData::iterations.
  GpuKernel kernel = GpuKernel::automatic;
  bool falls_back = false;  ///< Whether it may survive a device failure, by another method.
};

std::vector<PublicCall> public_calls();

/// How far another backend's answer may be from the CPU's, as a share of its largest number.
inline constexpr double kCallTolerance = 1e-10;

/// What the CPU backend makes of a call.
std::vector<double> expected_answer(const PublicCall& call, Index rows, Index iterations = 2);

std::ostream& operator<<(std::ostream& out, const PublicCall& call);

}  // namespace warpfit::testing
