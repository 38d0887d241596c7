#include "arguments.hpp"

#include "commands.hpp"
#include "fit/fit_arguments.hpp"
#include "table/console.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

void add_flags(Flags& flags, PredictArguments& predict) {
  flags.positional("MODEL", predict.model_file, "A file from fit --save");
  flags.choice<std::string>("--interval", predict.interval,
                            {{"confidence", "confidence"}, {"prediction", "prediction"}},
                            "Add an interval for the mean, or for a new row");
  flags.number("--level", predict.level, kFraction, "Of the interval (default: 0.95)");
  flags.text(
      "--weights", "COLUMN", predict.weights,
      "Row weights for --interval prediction (default: the fit's column, or else its mean weight)");
  add_device_flag(flags, predict);
  add_reading_flags(flags, predict);
}

void add_flags(Flags& flags, DescribeArguments& describe) {
  flags.toggle("--json", describe.json, true, "Print JSON instead of a table");
  add_reading_flags(flags, describe);
  add_column_kind_flags(flags, describe);
}

template <class Arguments>
struct Command {
  Command(Program& program, const char* name, const char* help)
      : flags(program.add_command(name, help)) {
    add_flags(flags, arguments);
  }

  Flags flags;
  Arguments arguments;
};

}  // namespace

void run_program(int argc, const char* const* argv) {
  Program program(
      "Regression on a GPU or the CPU.",
      "Exit status: 0 done, 2 bad usage or input, 3 numerical failure, 4 device failure.");
  Command<FitArguments> fit(program, "fit", "Fit a model to a table");
  Command<PredictArguments> predict(program, "predict", "Print a model's predictions as CSV");
  Command<DescribeArguments> describe(program, "describe", "Summarise a table's columns");
  Command<SolveArguments> solve(program, "solve", "Merge saved accumulators, and fit them");
  const Flags devices = program.add_command("devices", "List the CPU and the GPUs");

  if (const std::optional<std::string> help = program.parse(argc, argv)) {
    write_output(*help);
  } else if (fit.flags.chosen()) {
    check_flags(fit.flags, fit.arguments);
    run_command(fit.arguments);
  } else if (predict.flags.chosen()) {
    if (predict.flags.given("--level") && !predict.arguments.interval) {
      throw InvalidArgument("--level needs --interval");
    }
    if (predict.arguments.weights && predict.arguments.interval != "prediction") {
      throw InvalidArgument("--weights needs --interval prediction");
    }
    run_command(predict.arguments);
  } else if (describe.flags.chosen()) {
    run_command(describe.arguments);
  } else if (solve.flags.chosen()) {
    check_flags(solve.flags, solve.arguments);
    run_command(solve.arguments);
  } else if (devices.chosen()) {
    run_devices_command();
  } else {
    throw InvalidArgument("name a command: fit, predict, describe, solve or devices; see --help");
  }
}

}  // namespace warpfit::table
