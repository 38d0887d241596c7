#include "warpfit/context.hpp"

#include <fmt/core.h>

#include <limits>

#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {

Context::Context(Device device, const ContextOptions& options)
    : backends_(std::make_unique<Backends>(device, options)) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Backends& Context::backends() const {
  if (!backends_) throw InvalidArgument("the context has been moved from");
  return *backends_;
}

void Context::check_source(const InputView& source) { check_view(source, "source"); }

Device Context::device() const { return backends().requested(); }

Memory Context::memory() const {
  return device().kind == Device::Kind::cuda ? Memory::device : Memory::host;
}

std::shared_ptr<void> Context::allocate_bytes(Index rows, Index cols, std::size_t value_bytes,
                                              Layout layout) {
  if (layout == Layout::column_pointers) {
    throw InvalidArgument("layout is column_pointers; a Matrix is row_major or column_major");
  }
  const Index max_values = std::numeric_limits<Index>::max() / static_cast<Index>(value_bytes);
  if (rows < 0 || cols < 0 || (cols > 0 && rows > max_values / cols)) {
    throw InvalidArgument(fmt::format("a matrix cannot be {} x {}", rows, cols));
  }
  return backends().home().allocate(static_cast<std::size_t>(rows * cols) * value_bytes);
}

void Context::copy(const InputView& from, const OutputView& to) {
  InputView destination = as_input(to);
  destination.memory = from.memory;  // The one thing that may differ.
  check_pair(from, "from", destination, "to");
  if (from.cols != to.cols) {
    throw InvalidArgument(fmt::format("from has {} columns but to has {}", from.cols, to.cols));
  }
  if (from.cols > 1 && (from.layout == Layout::row_major) != (to.layout == Layout::row_major)) {
    throw InvalidArgument("only one of from and to is row-major, and a copy does not transpose");
  }
  if (from.rows == 0 || from.cols == 0) return;
  backends().for_views({from, "from"}, {as_input(to), "to"}).copy(from, to);
}

void Context::synchronize() { backends().synchronize(); }

}  // namespace warpfit
