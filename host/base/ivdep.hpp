#pragma once

// For a loop whose arrays may be the same, but whose iterations do not depend on each other.
#ifdef __clang__
#define WARPFIT_IVDEP _Pragma("clang loop vectorize(assume_safety)")
#else
#define WARPFIT_IVDEP _Pragma("GCC ivdep")
#endif
