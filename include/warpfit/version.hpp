// The version of these headers. The build and the Python package read it from here.
#pragma once

#define WARPFIT_VERSION_MAJOR 0
#define WARPFIT_VERSION_MINOR 2
#define WARPFIT_VERSION_PATCH 0
