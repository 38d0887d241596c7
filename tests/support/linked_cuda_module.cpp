// Stands in for runtime/load_cuda_module.cpp: in tests the backend is linked in, not loaded.
#include "backend/cuda_module.hpp"

const warpfit::CudaModule& warpfit::cuda_module() {
  return *warpfit_cuda_module_versioned(nullptr);
}
