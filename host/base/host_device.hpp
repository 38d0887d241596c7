#pragma once

// Marks maths that the host and the device both compile.
#ifdef __CUDACC__
#define WARPFIT_HOST_DEVICE __host__ __device__
#else
#define WARPFIT_HOST_DEVICE
#endif
