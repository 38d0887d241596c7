// Highway compiles this file, with the simd/ headers, once for each instruction set.
#include "cpu/training/kernels.hpp"

#include <bit>
#include <cstdint>

#include "base/ivdep.hpp"
#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/training/kernels.cpp"
#include <hwy/foreach_target.h>
// These must follow the one above.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

// Each of these uses those above it.
// clang-format off
#include "cpu/simd/vectors.hpp"
#include "cpu/simd/tile.hpp"
#include "cpu/training/simd/squares.hpp"
#include "cpu/training/simd/column_sums.hpp"
#include "cpu/training/simd/elementwise.hpp"
#include "cpu/training/simd/linear.hpp"
#include "cpu/training/simd/multiply.hpp"
// clang-format on

namespace warpfit::cpu::HWY_NAMESPACE {

template <class T>
constexpr StepKernels<T> kStepKernels{.lanes = kLanesOf<T>,
                                      .multiply = multiply<T>,
                                      .activate = activate_all<T>,
                                      .pass_back = pass_back<T>,
                                      .take_slopes = take_slopes<T>,
                                      .add = add_all<T>,
                                      .update = update_all<T>,
                                      .add_linear_gradient = add_linear_gradient<T>,
                                      .step_by_rows = step_by_rows<T>};

extern const TrainingKernels kTrainingKernels{kStepKernels<float>, kStepKernels<double>,
                                              add_column_sums};

}  // namespace warpfit::cpu::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();
