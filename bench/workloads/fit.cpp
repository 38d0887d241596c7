// Least squares.
#include <cstdlib>

#include "catalog.hpp"
#include "targets.hpp"
#include "workloads/linear_job.hpp"

namespace warpfit::bench {
namespace {

class FitJob final : public LinearJob {
 public:
  FitJob(const Input& input, Form form, Machine& machine)
      : LinearJob(input, machine), form_(form) {}

  void call(Context& context) override { fit_ = fit_least_squares(context, x, y, {.form = form_}); }

  void check(Context& context, Context& reference, Result& result) override {
    result.form = note_of(fit_.form);
    check_fit(data, problem, fit_, context, reference);
  }

  PeerTask peer_task() override {
    return least_squares_task([this](std::span<const double> values, const PeerResult& peer) {
      // Float32 sums lose digits by design; coefficients are about 1, so this asks for one or two.
      check_coefficients(data, values, peer.sums == ScalarType::float32 ? 0.05 : 0);
    });
  }

 private:
  Form form_;
  LeastSquaresFit fit_;
};

std::vector<Target> gpu_fit_targets(const Input& input, const Result& result,
                                    const Ceilings& ceilings) {
  const auto share = [&](int percent) { return share_of_roofline(percent, result); };
  if (input.small()) {
    if (input.place != Place::device) return {};
    return {faster_by(2, result)};
  }
  if (input.place == Place::pinned) return {share(80)};
  if (input.place == Place::host) {
    return {{"under cudaMemcpy", input.bytes() / result.seconds > ceilings.pageable_upload}};
  }
  if (input.features < 8) return {share(85)};
  if (input.features <= 32) return {share(85), faster_by(2, result)};
  return {share(75), faster_by(input.features <= 128 ? 2 : 1.5, result, Peers::float64_sums)};
}

std::vector<Target> cpu_speed_targets(const Input& input, const Result& result,
                                      const Ceilings& ceilings) {
  if (input.small()) return {};
  if (input.type == ScalarType::float32) {
    if (input.features < 8 || input.features > 128) return {};
    return {faster_by(1.5, result)};
  }
  if (input.features < 8) return {faster_by(1, result)};
  if (input.features <= 32) return {faster_by(3, result)};
  if (input.features <= 128) return {faster_by(2, result)};
  Target either = faster_by(1.5, result);
  either.text += " or 80%";
  if (fit_flops(input) / result.seconds >= 0.8 * ceilings.flops) either.met = true;
  return {either};
}

std::vector<Target> cpu_fit_targets(const Input& input, const Result& result,
                                    const Ceilings& ceilings) {
  std::vector<Target> targets = cpu_speed_targets(input, result, ceilings);
  if (result.extra_bytes && input.features <= 512) {
    targets.push_back({"64 MB", *result.extra_bytes < 64e6});
  }
  return targets;
}

std::vector<std::string> fit_peers(bool gpu) {
  if (gpu) return {"cublas", "torch", "cupy", "jax"};
  const auto is_set = [](const char* variable) { return std::getenv(variable) != nullptr; };
  // If we are held to an instruction set, NumPy's own setting must stay too.
  if ((is_set("OPENBLAS_CORETYPE") || is_set("OPENBLAS_L2_SIZE")) &&
      !is_set("WARPFIT_CPU_INSTRUCTIONS")) {
    return {"numpy", "numpy-untuned"};
  }
  return {"numpy"};
}

}  // namespace

std::vector<Case> fit_cases(const Selection& selection) {
  const std::vector<Placed> on_cpu{
      {Place::host,
       {{8'000'000, 1}, {4'000'000, 8}, {1'000'000, 32}, {250'000, 128}, {40'000, 512}}},
      {Place::host, {{5'000'011, 3}, {1'500'007, 21}, {600'011, 50}, {100'003, 201}}},
      {Place::host, {{1'000'003, 27, 4}, {1000, 8}, {10'000, 32}}}};
  const std::vector<Placed> on_gpu{
      {Place::device, {{1000, 8}}},
      {Place::host, {{1000, 8}}},
      {Place::device, widths({1, 3, 8, 16, 21, 32, 50, 64, 100, 128, 200, 256, 512, 777, 1024})},
      {Place::device, {{0, 27, 4}}},
      {Place::pinned, widths({8, 200})},
      {Place::host, widths({8, 200})}};

  const auto fitting = [&](const char* work, const Input& input) {
    return Case{.work = work,
                .input = input,
                .prepare = preparing<FitJob>(input, selection.form),
                .flops = fit_flops(input)};
  };
  std::vector<Case> cases;
  if (selection.shapes.empty()) {
    cases.emplace_back(fitting("cold", {.rows = 1000, .features = 8})).cold = true;
  }
  for (const Input& input : selection.given_inputs_or(on_cpu, on_gpu)) {
    Case& item = cases.emplace_back(fitting("fit", input));
    item.targets = std::bind_front(selection.gpu ? gpu_fit_targets : cpu_fit_targets, input);
    item.each_kernel = true;
    item.measures_memory = !selection.gpu && !input.small();
    if (input.place == selection.own_memory()) {
      item.peers = fit_peers(selection.gpu);
      item.peers_on_request = {"numpy", "numpy-untuned", "cublas", "torch", "cupy", "jax"};
    }
  }
  return cases;
}

}  // namespace warpfit::bench
