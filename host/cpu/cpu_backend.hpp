#pragma once

#include <memory>
#include <string>

#include "backend/backend.hpp"
#include "base/workers.hpp"

namespace warpfit::cpu {

struct Kernels;

/// `workers` must outlive the backend.
std::unique_ptr<Backend> make_backend(Workers& workers);

/// The same, on one of `supported_kernels` in place of the fastest.
std::unique_ptr<Backend> make_backend(Workers& workers, const Kernels& kernels);

/// The vector instruction set that run-time dispatch has chosen.
std::string instruction_set();

}  // namespace warpfit::cpu
