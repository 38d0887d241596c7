// Stand-ins for cuSOLVER's Cholesky routines, as unhelpful as the real ones may be: the other
// triangle is lost, and a NaN pivot passes for a positive one.
#include <cusolverDn.h>

#include <cmath>
#include <limits>

#include "api/library.hpp"

using namespace warpfit::emulator;

struct cusolverDnContext : LibraryHandle {};

namespace {

cusolverStatus_t status_of(cudaError_t error) {
  if (error == cudaSuccess) return CUSOLVER_STATUS_SUCCESS;
  return error == cudaErrorInvalidValue ? CUSOLVER_STATUS_INVALID_VALUE
                                        : CUSOLVER_STATUS_EXECUTION_FAILED;
}

int workspace_values(int order) { return 32 * order + 1; }

/// Entry (i, j) of L, where A = L L', whichever triangle holds it.
template <class T>
T& lower(const Operand<T>& a, std::int64_t i, std::int64_t j) {
  return a.part == CUBLAS_FILL_MODE_LOWER ? a(i, j) : a(j, i);
}

/// 0, or the order of the first leading minor that is not positive definite.
int factor(const Operand<double>& a) {
  a.check(Access::read);
  Operand<double>{a.values, a.rows, a.columns, a.stride}.check(Access::write);
  for (int j = 0; j < a.rows; ++j) {
    for (int i = j; i < a.rows; ++i) {
      double rest = lower(a, i, j);
      for (int k = 0; k < j; ++k) rest -= lower(a, i, k) * lower(a, j, k);
      if (i == j && rest <= 0) return j + 1;
      lower(a, i, j) = i == j ? std::sqrt(rest) : rest / lower(a, j, j);
      if (i != j) lower(a, j, i) = std::numeric_limits<double>::quiet_NaN();
    }
  }
  return 0;
}

void solve(const Operand<const double>& a, const Operand<double>& b) {
  a.check(Access::read);
  b.check(Access::read);
  b.check(Access::write);
  for (std::int64_t side = 0; side < b.columns; ++side) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
      for (std::int64_t k = 0; k < i; ++k) b(i, side) -= lower(a, i, k) * b(k, side);
      b(i, side) /= lower(a, i, i);
    }
    for (std::int64_t i = a.rows - 1; i >= 0; --i) {
      for (std::int64_t k = i + 1; k < a.rows; ++k) b(i, side) -= lower(a, k, i) * b(k, side);
      b(i, side) /= lower(a, i, i);
    }
  }
}

void report(int* info, int value) {
  check_global(info, sizeof *info, Access::write);
  *info = value;
}

}  // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return create_handle(__func__, handle) == cudaSuccess ? CUSOLVER_STATUS_SUCCESS
                                                        : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return status_of(destroy_handle(__func__, handle));
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
  return status_of(set_stream(__func__, handle, streamId));
}

cusolverStatus_t cusolverDnDpotrf_bufferSize(cusolverDnHandle_t /*handle*/, cublasFillMode_t uplo,
                                             int n, double* A, int lda, int* Lwork) {
  return status_of(library_call(__func__, [&] {
    if (!Operand<double>{A, n, n, lda, uplo}.valid()) return cudaErrorInvalidValue;
    *Lwork = workspace_values(n);
    return cudaSuccess;
  }));
}

cusolverStatus_t cusolverDnDpotrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n,
                                  double* A, int lda, double* Workspace, int Lwork, int* devInfo) {
  return status_of(library_call(__func__, [&] {
    const Operand<double> a{A, n, n, lda, uplo};
    if (!a.valid() || Lwork < workspace_values(n)) return cudaErrorInvalidValue;
    return handle->enqueue("cusolverDnDpotrf", [=] {
      Operand<double>{Workspace, Lwork, 1, Lwork}.check(Access::write);
      std::fill_n(Workspace, Lwork, std::numeric_limits<double>::quiet_NaN());
      report(devInfo, factor(a));
    });
  }));
}

cusolverStatus_t cusolverDnDpotrs(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int nrhs,
                                  const double* A, int lda, double* B, int ldb, int* devInfo) {
  return status_of(library_call(__func__, [&] {
    const Operand<const double> a{A, n, n, lda, uplo};
    const Operand<double> b{B, n, nrhs, ldb};
    if (!a.valid() || !b.valid()) return cudaErrorInvalidValue;
    return handle->enqueue("cusolverDnDpotrs", [=] {
      solve(a, b);
      report(devInfo, 0);
    });
  }));
}
