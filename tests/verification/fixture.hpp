// Runs a test on the device under test, with the CPU backend as its reference.
#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "runtime/backends.hpp"
#include "support/compare.hpp"
#include "support/test_matrix.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {

/// How many rows it takes for every block of a kernel to loop several times: the emulated GPU is
/// small, and a real one is not.
Index rows_to_fill_device(Index columns);

/// cuda:0, or the CPU if WARPFIT_TEST_DEVICE says so.
Device device_under_test();

/// Skips without a GPU, or fails if WARPFIT_REQUIRE_GPU is set.
class DeviceTest : public ::testing::Test {
 protected:
  void SetUp() override;

  Context& context() { return *context_; }
  void use_options(const ContextOptions& options) {
    context_ = std::make_unique<Context>(device_under_test(), options);
  }
  Backend& backend() { return Backends::of(context()).home(); }
  Context& reference() { return reference_; }
  Backend& reference_backend() { return Backends::of(reference_).home(); }

 private:
  std::unique_ptr<Context> context_;
  Context reference_{Device::cpu()};
};

/// For what only a CUDA device does.
class CudaTest : public DeviceTest {
 protected:
  void SetUp() override;
};

/// Skips on a GPU too small for 2^32 values and their targets.
template <class Base>
class LargeTest : public Base {
 protected:
  void SetUp() override {
    Base::SetUp();
    if (this->IsSkipped() || this->HasFailure() || device_under_test() == Device::cpu()) return;
    if (list_devices().gpus.at(device_under_test().index).memory_bytes < std::size_t{38} << 30) {
      GTEST_SKIP() << "needs a GPU of 40 GB";
    }
  }
};

/// A test matrix in the given memory, padding and all.
template <class T>
class Placed {
 public:
  Placed(Context& context, TestMatrix<T>& host, Memory memory = Memory::device)
      : context_(context), host_(host) {
    if (memory == Memory::device) copy_ = std::make_unique<Matrix<T>>(context.upload(whole()));
  }

  MatrixView<T> view() {
    return copy_ ? host_.view_at(copy_->data(), copy_->memory()) : host_.view();
  }

  /// Brings back what the device has written.
  void fetch() {
    if (copy_) context_.copy(*copy_, whole());
  }

 private:
  MatrixView<T> whole() {
    return MatrixView<T>::column(host_.storage().data(), std::ssize(host_.storage()));
  }

  Context& context_;
  TestMatrix<T>& host_;
  std::unique_ptr<Matrix<T>> copy_;
};

/// The same status, counts and form, and numbers within `tolerance`.
void expect_same_fit(const LeastSquaresFit& got, const LeastSquaresFit& want, double tolerance);

}  // namespace warpfit::testing
