// How much of a file is taken at once. A fuzzer takes far less, so that its short inputs reach the
// cuts between blocks and the rows after the survey.
#pragma once

#include <cstddef>

namespace warpfit::table {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr std::size_t kBlockBytes = 48;
inline constexpr std::size_t kSurveyRows = 5;
#else
/// About as much text as a core's cache holds, beside the numbers that come of it.
inline constexpr std::size_t kBlockBytes = 256 << 10;
/// The rows that a survey starts with, unless they are very wide.
inline constexpr std::size_t kSurveyRows = 2000;
#endif

}  // namespace warpfit::table
