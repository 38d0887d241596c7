#include "cuda/training/training.hpp"

#include <string>

#include "cuda/training/network_predictor.hpp"
#include "cuda/training/run.hpp"
#include "cuda/training/table.hpp"
#include "warpfit/error.hpp"

namespace warpfit::cuda {
namespace {

class GpuTraining final : public TrainingBackend {
 public:
  explicit GpuTraining(DeviceContext& device_context) : device_context_(device_context) {}

  std::vector<ColumnSums> column_sums(const RowSet& rows, const ColumnMap& map) override {
    return device_context_.run_on(rows.data.x, [&] { return table_.column_sums(rows, map); });
  }

  TrainingTable prepare(const RowSet& training, const RowSet& validation, const ColumnMap& map,
                        ScalarType precision) override {
    const OutputView values = making_room_for("a scaled copy of the data", [&] {
      return table_.reserve(training.count + validation.count, training.data.columns(), precision);
    });
    device_context_.run_on(training.data.x, [&] {
      table_.fill(training, map, values, 0);
      table_.fill(validation, map, values, training.count);
    });
    return {values, nullptr};
  }

  std::unique_ptr<TrainingRun> start(const RunSetup& setup,
                                     std::span<const ModelState> models) override {
    constexpr std::size_t kMaxModels = 65535;  // The most blocks along a grid's y.
    if (models.size() > kMaxModels) {
      throw InvalidArgument("there are " + std::to_string(models.size()) +
                            " trials, but a GPU trains at most 65535 in one call");
    }
    return making_room_for("the model and its optimiser",
                           [&] { return training::start_run(workshop_, setup, models); });
  }

  void predict(const NetworkModel& model, const InputView& x, const OutputView& out) override {
    device_context_.run_on(x, [&] { predictor_.predict(model, x, out); });
  }

  std::vector<double> squared_errors(const NetworkModel& model, const Dataset& data) override {
    return device_context_.run_on(data.x, [&] { return predictor_.squared_errors(model, data); });
  }

 private:
  // Runs a call, and says what its memory was for if it fails.
  template <class Call>
  std::invoke_result_t<Call> making_room_for(const char* what, Call call) {
    try {
      return device_context_.run(call);
    } catch (const DeviceError& error) {
      throw DeviceError("training cannot put " + std::string(what) + " on cuda:" +
                            std::to_string(device_context_.gpu.index()) + ": " + error.what(),
                        error.recoverable());
    }
  }

  DeviceContext& device_context_;
  training::TrainingWorkspace workshop_{device_context_};
  training::ScaledTable table_{device_context_};
  training::NetworkPredictor predictor_{workshop_};
};

}  // namespace

std::unique_ptr<TrainingBackend> make_training(DeviceContext& device_context) {
  return std::make_unique<GpuTraining>(device_context);
}

}  // namespace warpfit::cuda
