#include "cuda/training/products.hpp"

#include <algorithm>

namespace warpfit::cuda::training {

void CublasContext::prepare() {
  if (handle_) return;
  // The sizes that cuBLAS recommends, and the least with which none of its calls fails.
  const Index preferred = gpu_.compute_capability() >= 90 ? 32 << 20 : 4 << 20;
  workspace_bytes_ = std::max<Index>(16 << 10, gpu_.working_bytes(preferred));
  if (!workspace_) workspace_ = gpu_.allocate(workspace_bytes_);
  handle_ = make_blas(gpu_.stream());
}

void CublasContext::use(cudaStream_t stream, bool allow_tf32) {
  // In this order, because setting the stream discards the workspace.
  check(cublasSetStream(handle_.get(), stream), "cublasSetStream");
  check(cublasSetWorkspace(handle_.get(), workspace_.get(), workspace_bytes_),
        "cublasSetWorkspace");
  check(cublasSetMathMode(handle_.get(),
                          allow_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
        "cublasSetMathMode");
}

}  // namespace warpfit::cuda::training
