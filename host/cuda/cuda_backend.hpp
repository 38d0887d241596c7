#pragma once

#include "backend/backend.hpp"
#include "warpfit/context.hpp"

namespace warpfit::cuda {

/// See CudaModule::make_backend. `index` is that of a GPU which exists.
std::unique_ptr<Backend> make_backend(int index, const ContextOptions& options, Backend& host);

}  // namespace warpfit::cuda
