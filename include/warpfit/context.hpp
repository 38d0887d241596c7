#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "warpfit/device.hpp"
#include "warpfit/export.hpp"
#include "warpfit/matrix.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// Which code forms the cross-products on a GPU. Tests and benchmarks force one.
enum class GpuKernel {
  automatic,    ///< The fastest for the card and the width.
  plain,        ///< Custom kernels on fused multiply-adds; cuBLAS for wide input.
  tensor_core,  ///< Custom kernels on float64 tensor cores (compute capability 8.0 and up).
  cublas,       ///< cuBLAS and cuSOLVER at every width.
};

/// How a Context uses the machine.
struct ContextOptions {
  /// CPU threads; 0 means one for each core that the process may use.
  int threads = 0;
  /// The caller's `cudaStream_t`, which must outlive the context. Null makes a private stream
  /// that synchronizes with CUDA's legacy default stream only. Code compiled with
  /// `--default-stream per-thread` should pass `cudaStreamPerThread`.
  void* stream = nullptr;
  /// The most device memory that the context may hold, its matrices included; 0 means no cap.
  std::size_t device_memory_limit = 0;
  GpuKernel gpu_kernel = GpuKernel::automatic;
  /// Long calls run this on the calling thread, between pieces of their work. To abandon a call,
  /// throw from it: the exception reaches the caller, and the context stays usable.
  std::function<void()> poll{};
};

class Backends;

/// Owns the threads, stream, handles and scratch memory that calls reuse. One thread at a time
/// may use a context; separate contexts are independent. One that has been moved from throws
/// InvalidArgument until it is assigned to.
class WARPFIT_API Context {
 public:
  /// Throws DeviceError if `device` is a GPU that cannot be used.
  explicit Context(Device device = Device::automatic(), const ContextOptions& options = {});
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// The device that was asked for. Results name the one that ran.
  Device device() const;

  /// An uninitialised dense matrix: in device memory for a CUDA context, else in host memory.
  /// Throws DeviceError if the GPU has no room, and std::bad_alloc if the host has none.
  template <Scalar T>
  Matrix<T> allocate(Index rows, Index cols, Layout layout = Layout::row_major) {
    return Matrix<T>(allocate_bytes(rows, cols, sizeof(T), layout), rows, cols, layout, memory());
  }

  /// A dense copy of `source`, placed as by `allocate`. Row-major stays so; the other layouts
  /// become column-major.
  template <Scalar T>
  Matrix<std::remove_const_t<T>> upload(const MatrixView<T>& source) {
    const InputView input = source;
    check_source(input);
    const Layout layout = input.layout == Layout::row_major ? input.layout : Layout::column_major;
    auto matrix = allocate<std::remove_const_t<T>>(input.rows, input.cols, layout);
    copy(input, matrix);
    return matrix;
  }

  /// Copies between views of one shape and type, in any memory, and returns when it is done.
  /// Both must be row-major, or neither, unless there is a single column.
  void copy(const InputView& from, const OutputView& to);

  /// Waits for the work that this context has enqueued.
  void synchronize();

 private:
  friend class Backends;

  Backends& backends() const;
  static void check_source(const InputView& source);
  Memory memory() const;
  std::shared_ptr<void> allocate_bytes(Index rows, Index cols, std::size_t value_bytes,
                                       Layout layout);

  std::unique_ptr<Backends> backends_;
};

}  // namespace warpfit
