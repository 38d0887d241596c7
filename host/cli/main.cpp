#include <clocale>
#include <csignal>
#include <exception>
#include <new>

#include "arguments.hpp"
#include "commands.hpp"
#include "table/console.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {

namespace {

enum ExitStatus { kDone = 0, kBadInput = 2, kNumericalFailure = 3, kDeviceFailure = 4 };

ExitStatus fail(ExitStatus status, const char* message) {
  write_message("error", message);
  return status;
}

ExitStatus run(int argc, const char* const* argv) {
  try {
    run_program(argc, argv);
    return kDone;
  } catch (const DeviceError& error) {
    return fail(kDeviceFailure, error.what());
  } catch (const NumericalFailure& error) {
    return fail(kNumericalFailure, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kBadInput, "the data does not fit in memory");
  } catch (const std::exception& error) {
    return fail(kBadInput, error.what());
  }
}

}  // namespace
}  // namespace warpfit::table

int main(int argc, char** argv) {
  warpfit::table::guard_standard_streams();
  // Text is UTF-8 whatever the user's locale, and numbers keep the C locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // A limit on file size then fails the write, which cleans up, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  return warpfit::table::run(argc, argv);
}
