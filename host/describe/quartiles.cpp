#include "describe/quartiles.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "report/range.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// A quartile lies (count - 1) * which / 4 values from the lowest: between these two ranks.
std::pair<Index, Index> ranks_around(Index count, int which) {
  return {(count - 1) * which / 4, ((count - 1) * which + 3) / 4};
}

}  // namespace

Quartiles::Quartiles(std::size_t capacity)
    : capacity_(capacity), windows_{{-kUnbounded, kUnbounded}} {}

void Quartiles::add(std::span<const double> values) {
  count_in_pass_ += std::ssize(values);
  if (passes_ > 0) {
    for (Window& window : windows_) add(window, values);
    return;
  }
  Window& all = windows_.front();
  if (guesses_.empty() && all.sample.size() + values.size() > capacity_) {
    const std::size_t room = capacity_ - all.sample.size();
    add_between(all, values.first(room));
    values = values.subspan(room);
    guess_windows();
  }
  add_between(all, values);
  for (Window& window : guesses_) add(window, values);
}

void Quartiles::add(Window& window, std::span<const double> values) {
  // No branch here, as which side of a quartile a value lies cannot be predicted.
  held_.resize(std::max(held_.size(), values.size()));
  double* const held = held_.data();
  const double low = window.low;
  const double high = window.high;
  Index below = 0;
  Index above = 0;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const double value = values[i];
    held[i - below - above] = value;
    below += static_cast<Index>(value < low);
    above += static_cast<Index>(value > high);
  }
  window.below += below;
  std::size_t between = 0;
  for (const double value : std::span(held, values.size() - below - above)) {
    if (value == low) {
      ++window.at_low;
    } else if (value == high) {
      ++window.at_high;
    } else {
      held[between++] = value;
    }
  }
  add_between(window, {held, between});
}

void Quartiles::add_between(Window& window, std::span<const double> values) {
  std::vector<double>& sample = window.sample;
  const Index first = std::exchange(window.between, window.between + std::ssize(values));
  if (window.stride == 1 && sample.size() + values.size() <= capacity_) {
    sample.insert(sample.end(), values.begin(), values.end());
    window.next_sampled = window.between;
  }
  while (window.next_sampled < window.between) {
    if (sample.size() == capacity_) {
      for (std::size_t i = 0; i < capacity_ / 2; ++i) sample[i] = sample[2 * i + random_() % 2];
      sample.resize(capacity_ / 2);
      window.stride *= 2;
    }
    sample.push_back(values[window.next_sampled - first]);
    const Index within = window.stride - 1;
    window.next_sampled =
        (window.next_sampled | within) + 1 + (static_cast<Index>(random_()) & within);
  }
}

// Unless the values drift, their quartiles are near those of the first ones.
void Quartiles::guess_windows() {
  Window& all = windows_.front();
  for (const int which : {2, 1, 3}) {
    const auto [low, high] = all.around(ranks_around(all.between, which).first);
    add(guesses_.emplace_back(Window{low, high}), all.sample);
  }
  all.in_place.clear();
}

void Quartiles::end_pass() {
  const Index count = std::exchange(count_in_pass_, 0);
  if (passes_++ == 0) {
    count_ = count;
    for (int which = 1; which <= 3 && count > 0; ++which) {
      const auto [before, after] = ranks_around(count, which);
      windows_.front().ranks.insert(windows_.front().ranks.end(), {before, after});
    }
  }
  if (count != count_) throw FileError("the file changed while it was being read");
  std::vector<Window> guesses = std::exchange(guesses_, {});
  for (Window& window : std::exchange(windows_, {})) {
    for (const Index rank : window.ranks) {
      const auto guess =
          std::ranges::find_if(guesses, [&](Window& one) { return one.holds(rank); });
      settle(guess == guesses.end() ? window : *guess, rank);
    }
  }
}

double Quartiles::quartile(int which) const {
  if (count_ == 0) return std::numeric_limits<double>::quiet_NaN();
  const auto [before, after] = ranks_around(count_, which);
  const report::Wide low = found_.at(before);
  return static_cast<double>(low + (found_.at(after) - low) * ((count_ - 1) * which % 4) / 4);
}

double Quartiles::Window::sorted(Index place) {
  const auto [at, is_new] = in_place.insert(place);
  if (is_new) {
    const Index first = at == in_place.begin() ? 0 : *std::prev(at) + 1;
    const Index end = std::next(at) == in_place.end() ? std::ssize(sample) : *std::next(at);
    std::nth_element(sample.begin() + first, sample.begin() + place, sample.begin() + end);
  }
  return sample[place];
}

bool Quartiles::Window::holds(Index rank) const {
  return rank >= below && rank < below + at_low + between + at_high;
}

std::pair<double, double> Quartiles::Window::around(Index place) {
  // Four standard deviations each way miss once in 15,000 times, which costs more passes.
  const Index sampled = std::ssize(sample);
  const auto centre = static_cast<Index>(static_cast<report::Wide>(place) * sampled / between);
  const Index margin = std::lround(2 * std::sqrt(sampled)) + 1;
  return {centre >= margin ? sorted(centre - margin) : low,
          centre + margin < sampled ? sorted(centre + margin) : high};
}

void Quartiles::settle(Window& window, Index rank) {
  const Index inside = window.between;
  const Index place = rank - window.below - window.at_low;
  if (place < -window.at_low) {
    search(-kUnbounded, window.low, rank);
  } else if (place >= inside + window.at_high) {
    search(window.high, kUnbounded, rank);
  } else if (place < 0 || place >= inside) {
    found_[rank] = place < 0 ? window.low : window.high;
  } else if (window.stride == 1) {
    found_[rank] = window.sorted(place);
  } else {
    const auto [low, high] = window.around(place);
    search(low, high, rank);
  }
}

void Quartiles::search(double low, double high, Index rank) {
  if (windows_.empty() || rank > windows_.back().ranks.back() + 1) {
    windows_.push_back({low, high});
  }
  Window& window = windows_.back();
  window.low = std::min(window.low, low);
  window.high = std::max(window.high, high);
  window.ranks.push_back(rank);
}

}  // namespace warpfit::table
