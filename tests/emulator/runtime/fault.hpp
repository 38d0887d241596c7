#pragma once

namespace warpfit::emulator {

/// Prints the message, the running operation and a stack trace, then exits with kFaultStatus.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fault(const char* format, ...);

}  // namespace warpfit::emulator
