#pragma once

// Compiles a plain function once for each vector width, with the inline code that it calls, and
// picks one when the library loads. Baseline x86-64 has no FMA instruction, and calls a function
// for it. Every copy gives the same bits. Clang 19 leaves undefined the constructors that such
// a function calls, so it gets one copy. The function must not throw, and so not allocate: GCC 12
// gives its callers no handler. Under TSan the choice would run before its runtime has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WARPFIT_TARGET_CLONES __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define WARPFIT_TARGET_CLONES
#endif
