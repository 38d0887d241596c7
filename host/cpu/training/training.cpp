#include "cpu/training/training.hpp"

#include "cpu/training/network_predict.hpp"
#include "cpu/training/run.hpp"
#include "cpu/training/table.hpp"

namespace warpfit::cpu {
namespace {

class CpuTraining final : public TrainingBackend {
 public:
  explicit CpuTraining(CpuContext& cpu_context) : cpu_context_(cpu_context) {}

  std::vector<ColumnSums> column_sums(const RowSet& rows, const ColumnMap& map) override {
    return cpu::column_sums(cpu_context_, rows, map);
  }

  TrainingTable prepare(const RowSet& training, const RowSet& validation, const ColumnMap& map,
                        ScalarType precision) override {
    return prepare_table(cpu_context_, table_memory_, training, validation, map, precision);
  }

  std::unique_ptr<TrainingRun> start(const RunSetup& setup,
                                     std::span<const ModelState> models) override {
    return start_run(cpu_context_.workers(), *cpu_context_.kernels().training, setup, models);
  }

  void predict(const NetworkModel& model, const InputView& x, const OutputView& out) override {
    cpu::predict(cpu_context_, model, x, out);
  }

  std::vector<double> squared_errors(const NetworkModel& model, const Dataset& data) override {
    return cpu::squared_errors(cpu_context_, model, data);
  }

 private:
  CpuContext& cpu_context_;
  TableMemory table_memory_;
};

}  // namespace

std::unique_ptr<TrainingBackend> make_training(CpuContext& cpu_context) {
  return std::make_unique<CpuTraining>(cpu_context);
}

}  // namespace warpfit::cpu
