// Stand-ins for cuBLAS in host pointer mode. Each routine is a case of one matrix product.
#include <cublas_v2.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "api/library.hpp"

using namespace warpfit::emulator;

struct cublasContext : LibraryHandle {
  bool has_workspace = false;
  bool tf32 = false;
};

namespace {

cublasStatus_t status_of(cudaError_t error) {
  if (error == cudaSuccess) return CUBLAS_STATUS_SUCCESS;
  return error == cudaErrorInvalidValue ? CUBLAS_STATUS_INVALID_VALUE
                                        : CUBLAS_STATUS_EXECUTION_FAILED;
}

/// A float32 with the 10 mantissa bits that TF32 keeps. No math mode rounds float64.
float tf32_of(float value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}
double tf32_of(double value) { return value; }

/// A factor as the product sees it: `rows` by `columns` after any transposition.
template <class T>
struct Factor {
  Operand<const T> stored;
  bool transposed;

  Factor(cublasOperation_t operation, const T* values, int rows, int columns, int stride)
      : stored{values, rows, columns, stride}, transposed(operation != CUBLAS_OP_N) {
    if (transposed) std::swap(stored.rows, stored.columns);
  }

  std::int64_t columns() const { return transposed ? stored.rows : stored.columns; }
  T operator()(std::int64_t row, std::int64_t column) const {
    return transposed ? stored(column, row) : stored(row, column);
  }
};

/// C = alpha A B + beta C. With beta = 0, C is not read.
template <class T>
struct Product {
  T alpha;
  Factor<T> a;
  Factor<T> b;
  T beta;
  Operand<T> c;
  bool tf32 = false;

  T rounded(T value) const { return tf32 ? tf32_of(value) : value; }

  void operator()() const {
    a.stored.check(Access::read);
    b.stored.check(Access::read);
    if (beta != 0) c.check(Access::read);
    c.check(Access::write);
    std::vector<T> sums(c.rows);
    for (std::int64_t j = 0; j < c.columns; ++j) {
      const std::int64_t first = c.first_row(j);
      const std::int64_t end = c.end_row(j);
      std::ranges::fill(sums, T{0});
      for (std::int64_t k = 0; k < a.columns(); ++k) {
        const T factor = rounded(b(k, j));
        for (std::int64_t i = first; i < end; ++i) sums[i] += rounded(a(i, k)) * factor;
      }
      for (std::int64_t i = first; i < end; ++i) {
        c(i, j) = alpha * sums[i] + (beta != 0 ? beta * c(i, j) : 0);
      }
    }
  }
};

/// Rounds toward zero.
float truncate_to_float32(double value) {
  const auto nearest = static_cast<float>(value);
  return std::abs(nearest) > std::abs(value) ? std::nextafter(nearest, 0.0F) : nearest;
}

/// C = alpha A B + beta C on float16 tensor cores. The products are exact, and the float32 sum is
/// truncated after each group of them, so its error is a bias that grows with the depth.
struct Float16Product {
  static constexpr std::int64_t kGroupSize = 4;

  float alpha;
  Factor<__half> a;
  Factor<__half> b;
  float beta;
  Operand<float> c;
  bool tf32 = false;  ///< The math mode has no effect on float16 input.

  void operator()() const {
    a.stored.check(Access::read);
    b.stored.check(Access::read);
    if (beta != 0) c.check(Access::read);
    c.check(Access::write);
    const std::int64_t depth = a.columns();
    std::vector<float> left(c.rows * depth);
    std::vector<float> right(depth);
    for (std::int64_t i = 0; i < c.rows; ++i) {
      for (std::int64_t k = 0; k < depth; ++k) left[i * depth + k] = __half2float(a(i, k));
    }
    for (std::int64_t j = 0; j < c.columns; ++j) {
      for (std::int64_t k = 0; k < depth; ++k) right[k] = __half2float(b(k, j));
      for (std::int64_t i = 0; i < c.rows; ++i) {
        float sum = 0;
        for (std::int64_t first = 0; first < depth; first += kGroupSize) {
          double exact = sum;
          for (std::int64_t k = first; k < std::min(first + kGroupSize, depth); ++k) {
            exact += left[i * depth + k] * right[k];
          }
          sum = truncate_to_float32(exact);
        }
        c(i, j) = alpha * sum + (beta != 0 ? beta * c(i, j) : 0);
      }
    }
  }
};

/// How far the operands move from one product of a batch to the next.
struct Batch {
  int count = 1;
  long long a = 0;
  long long b = 0;
  long long c = 0;
};

template <class Operation>
cublasStatus_t multiply(const char* name, cublasHandle_t handle, const Operation& first,
                        Batch batch = {}) {
  return status_of(library_call(name, [&] {
    if (!first.a.stored.valid() || !first.b.stored.valid() || !first.c.valid() || batch.count < 0) {
      return cudaErrorInvalidValue;
    }
    if (usable_stream(handle->stream).capture && !handle->has_workspace) {
      fault("%s is captured without a workspace, so the graph would allocate one", name);
    }
    return handle->enqueue(name, [first, batch, tf32 = handle->tf32] {
      Operation product = first;
      product.tf32 = tf32;
      for (int i = 0; i < batch.count; ++i) {
        begin_block();  // The products of a batch run at the same time, as blocks do.
        product();
        product.a.stored.values += batch.a;
        product.b.stored.values += batch.b;
        product.c.values += batch.c;
      }
    });
  }));
}

template <class T>
cublasStatus_t gemm(const char* name, cublasHandle_t handle, cublasOperation_t transa,
                    cublasOperation_t transb, int m, int n, int k, const T* alpha, const T* a,
                    int lda, const T* b, int ldb, const T* beta, T* c, int ldc, Batch batch = {}) {
  return multiply<Product<T>>(
      name, handle, {*alpha, {transa, a, m, k, lda}, {transb, b, k, n, ldb}, *beta, {c, m, n, ldc}},
      batch);
}

// y' = alpha x' op(A)' + beta y', where the increments are the strides of one-row matrices.
template <class T>
cublasStatus_t gemv(const char* name, cublasHandle_t handle, cublasOperation_t trans, int m, int n,
                    const T* alpha, const T* a, int lda, const T* x, int incx, const T* beta, T* y,
                    int incy) {
  const bool plain = trans == CUBLAS_OP_N;
  return gemm(name, handle, CUBLAS_OP_N, plain ? CUBLAS_OP_T : CUBLAS_OP_N, 1, plain ? m : n,
              plain ? n : m, alpha, x, incx, a, lda, beta, y, incy);
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return create_handle("cublasCreate", handle) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                              : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return status_of(destroy_handle("cublasDestroy", handle));
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  handle->has_workspace = false;
  return status_of(set_stream("cublasSetStream", handle, streamId));
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return status_of(library_call(__func__, [&] {
    handle->tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
    if (!handle->tf32 && mode != CUBLAS_DEFAULT_MATH) fault("math mode %d is not emulated", mode);
    return cudaSuccess;
  }));
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace,
                                  std::size_t workspaceSizeInBytes) {
  return status_of(library_call("cublasSetWorkspace", [&] {
    if (handle->stream == nullptr) fault("cublasSetStream would discard this workspace");
    if (reinterpret_cast<std::uintptr_t>(workspace) % 256 != 0) return cudaErrorInvalidValue;
    const Allocation* holder = allocation_at(workspace);
    if (holder == nullptr || workspaceSizeInBytes > holder->bytes - holder->offset_of(workspace)) {
      fault("cuBLAS workspace out of bounds");
    }
    handle->has_workspace = true;
    return cudaSuccess;
  }));
}

const char* cublasGetStatusString(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return "success";
  if (status == CUBLAS_STATUS_NOT_INITIALIZED) return "the library was not initialized";
  return status == CUBLAS_STATUS_INVALID_VALUE
             ? "an unsupported value or parameter was passed to the function"
             : "the function failed to launch on the GPU";
}

cublasStatus_t cublasDsyrk(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,
                           int n, int k, const double* alpha, const double* A, int lda,
                           const double* beta, double* C, int ldc) {
  const cublasOperation_t other = trans == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N;
  return multiply<Product<double>>(
      "cublasDsyrk", handle,
      {*alpha, {trans, A, n, k, lda}, {other, A, k, n, lda}, *beta, {C, n, n, ldc, uplo}});
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa,
                                         cublasOperation_t transb, int m, int n, int k,
                                         const double* alpha, const double* A, int lda,
                                         long long strideA, const double* B, int ldb,
                                         long long strideB, const double* beta, double* C, int ldc,
                                         long long strideC, int batchCount) {
  return gemm(__func__, handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc,
              {batchCount, strideA, strideB, strideC});
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void* alpha, const void* A, cudaDataType Atype, int lda, long long strideA, const void* B,
    cudaDataType Btype, int ldb, long long strideB, const void* beta, void* C, cudaDataType Ctype,
    int ldc, long long strideC, int batchCount, cublasComputeType_t computeType,
    cublasGemmAlgo_t /*algo*/) {
  if (Atype != CUDA_R_16F || Btype != CUDA_R_16F || Ctype != CUDA_R_32F ||
      computeType != CUBLAS_COMPUTE_32F) {
    fault("%s is emulated only for float16 input with float32 sums and output", __func__);
  }
  const Float16Product product{*static_cast<const float*>(alpha),
                               {transa, static_cast<const __half*>(A), m, k, lda},
                               {transb, static_cast<const __half*>(B), k, n, ldb},
                               *static_cast<const float*>(beta),
                               {static_cast<float*>(C), m, n, ldc}};
  return multiply(__func__, handle, product, {batchCount, strideA, strideB, strideC});
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const double* alpha,
                           const double* A, int lda, const double* B, int ldb, const double* beta,
                           double* C, int ldc) {
  return gemm("cublasDgemm", handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float* alpha,
                           const float* A, int lda, const float* B, int ldb, const float* beta,
                           float* C, int ldc) {
  return gemm("cublasSgemm", handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n,
                           const double* alpha, const double* A, int lda, const double* x, int incx,
                           const double* beta, double* y, int incy) {
  return gemv("cublasDgemv", handle, trans, m, n, alpha, A, lda, x, incx, beta, y, incy);
}

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t trans, int m, int n,
                           const float* alpha, const float* A, int lda, const float* x, int incx,
                           const float* beta, float* y, int incy) {
  return gemv("cublasSgemv", handle, trans, m, n, alpha, A, lda, x, incx, beta, y, incy);
}
