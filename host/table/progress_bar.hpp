#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace warpfit::table {

/// One line on standard error, if that is a terminal. It appears only once the work has lasted a
/// moment, and is wiped at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  static bool visible();

  /// True if `show` would draw now, so that a caller need not format a note for nothing.
  bool due() const;

  /// `share` is from 0 to 1, or negative if the end is not known. The note is ASCII.
  void show(double share, std::string_view note);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Clock::time_point next_;
};

/// Wipes the bar, if one is showing, to make room for a message.
void clear_progress();

}  // namespace warpfit::table
