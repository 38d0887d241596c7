// A fit for each group of rows, or for each window.
#include <fmt/core.h>

#include <random>

#include "catalog.hpp"
#include "targets.hpp"
#include "warpfit/rolling.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

constexpr Index kGroupRows = 64;
constexpr Index kWindowRows = 250;
// A smaller fit is too noisy for the check on the mean.
constexpr Index kMinCheckedRows = 32;

enum class ManyWork { groups, shuffled, uneven, rolling };

// Uneven groups have from 1 to 127 rows, but for the last, which has half of all.
std::vector<Index> group_offsets(Index rows, bool uneven) {
  std::vector<Index> offsets;
  std::minstd_rand engine;
  for (Index row = 0; row < (uneven ? rows / 2 : rows);) {
    offsets.push_back(row);
    row += uneven ? 1 + static_cast<Index>(engine() % (2 * kGroupRows - 1)) : kGroupRows;
  }
  offsets.push_back(rows);
  return offsets;
}

class ManyJob final : public LinearJob {
 public:
  ManyJob(const Input& input, ManyWork work, Machine& machine, Context& context)
      : LinearJob(input, machine),
        work_(work),
        window_(std::min(kWindowRows, input.rows / 2)),
        offsets_(group_offsets(input.rows, work == ManyWork::uneven)),
        groups_(Groups::from_offsets(context, offsets_)) {
    if (work != ManyWork::shuffled) return;
    std::vector<std::int64_t> keys(input.rows);
    std::ranges::generate(keys, [row = Index{0}]() mutable { return row++ / kGroupRows; });
    std::ranges::shuffle(keys, std::minstd_rand());
    keys_ = context.upload(
        MatrixView<const double>::column(reinterpret_cast<const double*>(keys.data()), input.rows));
  }

  // Shuffled keys are sorted in each call.
  void call(Context& context) override {
    if (keys_) {
      const std::span keys(reinterpret_cast<const std::int64_t*>(keys_->data()), x.rows);
      groups_ = Groups::from_labels(context, {.keys = keys, .memory = keys_->memory()});
    }
    fits_ = work_ == ManyWork::rolling
                ? fit_windows(context, x, y, {.length = window_}, {}, std::move(fits_))
                : fit_groups(context, x, y, groups_, {}, std::move(fits_));
  }

  // The fits' mean is the true model, and the last is what a single fit of its rows gives.
  void check(Context& context, Context& /*reference*/, Result& result) override {
    const std::vector<double> coefficients = fits_.coefficients.to_host(context);
    const std::vector<Index> rows = fits_.rows_used.to_host(context);
    std::vector<double> mean(x.cols);
    double total = 0;
    for (Index fit = 0; fit < fits_.fits; ++fit) {
      if (rows[fit] < kMinCheckedRows) continue;
      const auto weight = static_cast<double>(rows[fit]);
      total += weight;
      for (Index j = 0; j < x.cols; ++j)
        mean[j] += weight * coefficients[fit * fits_.terms + 1 + j];
    }
    for (double& sum : mean) sum /= total;
    check_mean(mean);
    if (fits_.careful_fits > 0) result.form = fmt::format("{} careful", fits_.careful_fits);
    if (keys_ || rows.back() < fits_.terms) return;
    const Problem last = problem.slice(x.rows - rows.back(), rows.back());
    expect_all_near(
        "coefficient of the last fit", std::span(coefficients).last(x.cols),
        fit_least_squares(context, as_input(last.x), as_input(last.y)).model.coefficients,
        kTight * data.noise);
  }

  PeerTask peer_task() override {
    PeerTask task = least_squares_task(
        [this](std::span<const double> values, const PeerResult&) { check_mean(values); });
    const std::vector<double> offsets(offsets_.begin(), offsets_.end());
    task.fields["work"] = std::string("many");
    task.fields["window"] = work_ == ManyWork::rolling ? window_ : 0;
    task.fields["group_rows"] = kGroupRows;
    task.fields["shuffled"] = keys_.has_value();
    task.fields["group_offsets"] = work_ == ManyWork::uneven ? offsets : std::vector<double>();
    return task;
  }

 private:
  // A mean of small fits is less efficient than one fit of all the rows.
  void check_mean(std::span<const double> slopes) const {
    check_coefficients(data, slopes, kStandardErrors * standard_error(data) / 2);
  }

  ManyWork work_;
  Index window_;
  std::vector<Index> offsets_;
  Groups groups_;
  std::optional<Matrix<double>> keys_;  // The bits of whole numbers.
  ManyFits fits_;
};

Case many_case(const char* name, ManyWork work, const Input& input) {
  return {.work = name, .input = input, .prepare = [=](Machine& machine, Context& context) {
            return std::unique_ptr<Job>(std::make_unique<ManyJob>(input, work, machine, context));
          }};
}

std::vector<Target> rolling_targets(const Result& result, const Ceilings& /*ceilings*/) {
  std::vector<Target> targets;
  for (const auto& [name, factor] : {std::pair("statsmodels", 50), std::pair("polars-ols", 2)}) {
    Target& target = targets.emplace_back(Target{fmt::format("{}x {}", factor, name)});
    for (const PeerResult& peer : result.peers) {
      if (peer.name == name && peer.error.empty()) target.met = peer.ratio >= factor;
    }
  }
  return targets;
}

}  // namespace

std::vector<Case> many_cases(const Selection& selection) {
  const bool gpu = selection.gpu;
  const auto input_of = [&](Index rows, Index features) {
    return selection.inputs({{selection.own_memory(), {{rows, features}}}}).front();
  };
  const Input grouped = input_of((gpu ? 1'000'000 : 50'000) * kGroupRows, 8);
  std::vector<Case> cases{many_case("groups", ManyWork::groups, grouped),
                          many_case("groups-shuffled", ManyWork::shuffled, grouped),
                          many_case("groups-uneven", ManyWork::uneven, grouped)};
  for (Case& item : cases) {
    item.flops = fit_flops(grouped);
    if (gpu) continue;
    item.peers = {"numpy"};
    item.peers_on_request = {"torch"};
    item.targets = [](const Result& result, const Ceilings& /*ceilings*/) {
      return std::vector{faster_by(4, result)};
    };
  }
  Case rolling = many_case("rolling", ManyWork::rolling, input_of(gpu ? 10'000'000 : 100'000, 4));
  if (gpu) {
    cases[0].peers = cases[1].peers = rolling.peers = {"torch"};
    cases[1].targets = rolling.targets = [](const Result& result, const Ceilings& /*ceilings*/) {
      return std::vector{faster_by(2, result)};
    };
    cases[0].targets = [](const Result& result, const Ceilings& /*ceilings*/) {
      return std::vector{share_of_roofline(60, result), faster_by(3, result)};
    };
  } else {
    rolling.peers = {"statsmodels"};
    rolling.peers_on_request = {"polars-ols", "torch"};
    rolling.targets = rolling_targets;
  }
  cases.push_back(rolling);
  return cases;
}

}  // namespace warpfit::bench
