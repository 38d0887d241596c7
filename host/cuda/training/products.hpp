#pragma once

#include "cuda/gpu.hpp"

namespace warpfit::cuda::training {

/// A row-major factor of a product.
template <class T>
struct Operand {
  const T* values;
  Index stride;
  bool transposed = false;
};

/// cuBLAS, made on first use. Its workspace is ours, so it counts against the memory limit, and a
/// captured graph allocates nothing.
class CublasContext {
 public:
  explicit CublasContext(const Gpu& gpu) : gpu_(gpu) {}

  /// Makes the handle and the workspace, unless they exist.
  void prepare();

  /// Where and how the products that follow run.
  void use(cudaStream_t stream, bool allow_tf32);

  /// c = a b, or c += a b. c is dense, `rows` by `columns`.
  template <class T>
  void multiply(Operand<T> a, Operand<T> b, T* c, Index rows, Index columns, Index depth,
                bool accumulate = false) {
    const auto operation = [](Operand<T> factor) {
      return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    const T one = 1;
    const T kept = accumulate ? 1 : 0;
    const auto call = [&](auto gemm) {
      // cuBLAS is column-major, so it forms c' = b' a'.
      return gemm(handle_.get(), operation(b), operation(a), static_cast<int>(columns),
                  static_cast<int>(rows), static_cast<int>(depth), &one, b.values,
                  static_cast<int>(b.stride), a.values, static_cast<int>(a.stride), &kept, c,
                  static_cast<int>(columns));
    };
    if constexpr (sizeof(T) == 4) {
      check(call(cublasSgemm), "cublasSgemm");
    } else {
      check(call(cublasDgemm), "cublasDgemm");
    }
  }

 private:
  const Gpu& gpu_;
  std::size_t workspace_bytes_ = 0;
  std::shared_ptr<void> workspace_;
  Blas handle_;
};

}  // namespace warpfit::cuda::training
