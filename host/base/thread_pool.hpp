#pragma once

#include <memory>

#include "base/workers.hpp"

namespace warpfit::cpu {

/// The cores that this process may use.
int available_threads();

/// Threads that start on first use, and start again in a forked child.
std::unique_ptr<Workers> make_thread_pool(int threads, std::function<void()> poll = {});

}  // namespace warpfit::cpu
