#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "base/thread_pool.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/kernels.hpp"
#include "support/test_matrix.hpp"

namespace warpfit::testing {

/// Runs a test on each instruction set that this processor has.
class CpuBackendTest : public ::testing::TestWithParam<const cpu::Kernels*> {
 protected:
  /// A new backend, which lasts until the next call.
  Backend& backend(int threads = 1) {
    backend_.reset();
    workers_ = cpu::make_thread_pool(threads);
    backend_ = cpu::make_backend(*workers_, *GetParam());
    return *backend_;
  }

  /// Expects result(backend) to be the same at every thread count, and on a second call.
  template <class Result>
  void expect_same_at_any_thread_count(Result result) {
    const auto serial = result(backend(1));
    for (const int threads : {2, 3, 17}) {
      Backend& threaded = backend(threads);
      EXPECT_TRUE(result(threaded) == serial) << threads << " threads";
      EXPECT_TRUE(result(threaded) == serial) << threads << " threads, again";
    }
  }

 private:
  std::unique_ptr<Workers> workers_;
  std::unique_ptr<Backend> backend_;
};

inline std::string kernels_name(const ::testing::TestParamInfo<const cpu::Kernels*>& info) {
  std::string name = info.param->name;
  std::erase(name, '-');
  return name;
}

inline auto each_instruction_set() {
  return ::testing::ValuesIn(cpu::supported_kernels().begin(), cpu::supported_kernels().end());
}

struct Shape {
  Index rows;
  Index features;
  Index targets = 1;
};

/// Random x and y.
template <class T>
struct Sample {
  TestMatrix<T> x;
  TestMatrix<T> y;

  explicit Sample(Shape shape, Arrangement of_x = {}, Arrangement of_y = {})
      : x(TestMatrix<T>::random(shape.rows, shape.features, of_x, 1)),
        y(TestMatrix<T>::random(shape.rows, shape.targets, of_y, 2)) {}

  Dataset data() { return {x.view(), y.view()}; }
  Dataset complete_rows() { return {.x = x.view(), .y = y.view(), .drops_missing = true}; }
  Index rows() const { return x.rows(); }
  Index columns() const { return x.cols() + y.cols(); }
  /// A value of [x y].
  T& operator()(Index row, Index column) {
    return column < x.cols() ? x(row, column) : y(row, column - x.cols());
  }
};

/// Calls check(sample) in both types and each arrangement of x, with y arranged some other way
/// for every other shape.
template <class Check>
void for_each_sample(const std::vector<Shape>& shapes, Check check) {
  const Index count = std::ssize(kArrangements);
  for (Index s = 0; s < std::ssize(shapes); ++s) {
    for (Index a = 0; a < count; ++a) {
      const Shape shape = shapes[s];
      const Arrangement of_y = kArrangements[(a + s % 2 * s) % count];
      SCOPED_TRACE(::testing::Message()
                   << shape.rows << " x (" << shape.features << " + " << shape.targets << "), x "
                   << kArrangements[a] << ", y " << of_y);
      check(Sample<double>(shape, kArrangements[a], of_y));
      SCOPED_TRACE("float32");
      check(Sample<float>(shape, kArrangements[a], of_y));
    }
  }
}

}  // namespace warpfit::testing
