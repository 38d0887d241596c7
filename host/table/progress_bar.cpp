#include "table/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

namespace warpfit::table {
namespace {

constexpr std::chrono::milliseconds kFirstDraw{300};
constexpr std::chrono::milliseconds kRedraw{100};
constexpr int kBarCells = 20;

std::atomic<bool> showing = false;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      next_(visible() ? Clock::now() + kFirstDraw : Clock::time_point::max()) {}

ProgressBar::~ProgressBar() { clear_progress(); }

bool ProgressBar::visible() { return isatty(STDERR_FILENO) == 1; }

bool ProgressBar::due() const { return Clock::now() >= next_; }

void ProgressBar::show(double share, std::string_view note) {
  if (!due()) return;
  next_ = Clock::now() + kRedraw;
  std::string line = label_;
  if (share >= 0) {
    share = std::min(share, 1.0);
    line += fmt::format(" [{:<{}}] {:3}%", std::string(static_cast<int>(share * kBarCells), '#'),
                        kBarCells, static_cast<int>(share * 100));
  }
  line += fmt::format("  {}", note);
  // A line that wrapped could not be drawn over.
  line.resize(std::min(line.size(), terminal_columns() - 1));
  std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
  showing = true;
}

void clear_progress() {
  if (showing.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace warpfit::table
