#include "cpu/training/stepper.hpp"

#include <array>
#include <numeric>

namespace warpfit::cpu {

ShardRule::ShardRule(Index parameter_bytes, Index chunk_rows, Index row_cost)
    : chunk_rows_(chunk_rows) {
  // Less work than this is not worth handing to a thread that is already awake.
  constexpr Index kMinCycles = 50'000;
  // A larger model has one gradient, and the threads share each of its products.
  constexpr Index kMaxShardedBytes = 512 << 10;
  min_rows_ = round_up(divide_up(kMinCycles, row_cost), chunk_rows);
  max_ = parameter_bytes <= kMaxShardedBytes ? kLimit : 1;
}

Index ShardRule::shard_rows(Index rows) const {
  return rows < 2 * min_rows_ ? rows : round_up(divide_up(rows, max_shards(rows)), chunk_rows_);
}

template <class T>
Stepper<T>::Stepper(const StepKernels<T>& kernels, const RunSetup& setup,
                    const Objective<T>& objective, const T* penalties, Team team)
    : kernels_(kernels),
      plan_(setup.plan),
      in_order_{static_cast<const T*>(setup.table.data), setup.table.stride},
      by_rows_(is_single_unit(setup) && plan_.batch_size == 1),
      objective_(objective),
      penalties_(penalties),
      team_(team),
      size_(objective.layout().size()),
      rule_(size_ * sizeof(T), objective.needs().chunk_rows, objective.needs().row_cost),
      gradients_(rule_.max_shards(plan_.batch_size) * size_) {
  const Index shards = rule_.max_shards(std::max(plan_.batch_size, plan_.validation_rows));
  for (Index seat = 0; seat < std::min(shards, team.size()); ++seat) {
    workspaces_.emplace_back(objective.needs().workspace_values);
  }
  constexpr Index kGatheredBytes = 256 << 10;
  const Index rows = divide_up(kGatheredBytes, in_order_.stride * Index{sizeof(T)});
  if (by_rows_ && plan_.shuffle && team.size() > 1 && plan_.rows >= 4 * rows) {
    gathered_rows_ = rows;
    gathered_ = Buffer<T>(2 * rows * in_order_.stride + kLineBytes);
  }
}

template <class T>
void Stepper<T>::advance(TrainedModel<T>& model, Index steps, EpochLosses* losses) {
  const Trainable<T> trainable{model.parameters.data(), model.first_moments.data(),
                               model.second_moments.data(), penalties_};
  // A copy, as models that other threads train lie on the same cache lines.
  Progress progress = model.progress;
  const Index end = progress.step + steps;
  while (progress.step < end && progress.running()) {
    RowOrder<T> order = in_order_;
    if (plan_.shuffle) order.shuffle = plan_.order(progress);
    const Index left = end - progress.step;
    const bool ended = by_rows_ ? step_by_rows(trainable, progress, order, left)
                                : step_by_batches(trainable, progress, order, left);
    if (!ended) break;
    const Range held_out{plan_.rows, plan_.validation_rows};
    *losses++ =
        finish_epoch(plan_, progress, sum(trainable.parameters, in_order_, held_out, nullptr).loss);
    if (plan_.keep_best && progress.at_best()) {
      std::copy_n(trainable.parameters, size_, model.best_parameters.data());
    }
  }
  model.progress = progress;
}

/// The steps are one thread's, but fetching shuffled rows takes as long again. So other threads
/// gather the next rows meanwhile.
template <class T>
bool Stepper<T>::step_by_rows(const Trainable<T>& model, Progress& progress,
                              const RowOrder<T>& order, Index steps) {
  const Range all = Range{0, plan_.rows}.take(progress.batch, steps);
  if (gathered_rows_ == 0) {
    return kernels_.step_by_rows(plan_, order, all, model, progress, gradients_.data());
  }
  const Index stride = order.stride;
  const Index piece_rows = std::min(divide_up(gathered_rows_, 8), RowList<T>::kLimit);
  T* in_hand = gathered_.data();
  T* coming = in_hand + gathered_rows_ * stride + kLineBytes / 2;
  bool ended = false;
  for (Range now{all.first, 0}; now.first < all.end(); std::swap(in_hand, coming)) {
    const Range next = all.take(now.end(), gathered_rows_);
    team_.run(1 + divide_up(next.count, piece_rows), [&](Index task, Index) {
      if (task > 0) {
        const Range piece = next.take(next.first + (task - 1) * piece_rows, piece_rows);
        order.copy(piece, coming + (piece.first - next.first) * stride);
      } else if (now.count > 0) {
        ended = kernels_.step_by_rows(plan_, {in_hand, stride}, {0, now.count}, model, progress,
                                      gradients_.data());
      }
    });
    now = next;
  }
  return ended;
}

template <class T>
bool Stepper<T>::step_by_batches(const Trainable<T>& model, Progress& progress,
                                 const RowOrder<T>& order, Index steps) {
  const Updater<T> updater(plan_.update);
  T* gradient = gradients_.data();
  for (; steps > 0; --steps) {
    const Range batch{progress.batch * plan_.batch_size, plan_.batch_rows(progress.batch)};
    const Sums sums = sum(model.parameters, order, batch, gradient);
    const auto factor = static_cast<T>(plan_.gradient_factor(batch.count));
    const auto rate =
        static_cast<T>(step_rate(plan_.update, progress.learning_rate, progress.step));
    team_.share_values(size_, [&](Range part) {
      for (Index shard = 1; shard < sums.shards; ++shard) {
        kernels_.add(gradient + shard * size_ + part.first, gradient + part.first, part.count);
      }
      kernels_.update(updater, rate, factor, gradient, model, part);
    });
    if (finish_step(plan_, progress, sums.loss)) return true;
  }
  return false;
}

template <class T>
typename Stepper<T>::Sums Stepper<T>::sum(const T* parameters, const RowOrder<T>& order,
                                          Range positions, T* gradients) {
  const Index each = rule_.shard_rows(positions.count);
  if (each >= positions.count) {
    T* workspace = workspaces_.front().data();
    return {objective_.sum(team_, parameters, order, positions, workspace, gradients), 1};
  }
  const Index shards = divide_up(positions.count, each);
  std::array<double, ShardRule::kLimit> losses;
  team_.run(shards, [&](Index shard, Index seat) {
    losses[shard] = objective_.sum(
        {}, parameters, order, positions.take(positions.first + shard * each, each),
        workspaces_[seat].data(), gradients == nullptr ? nullptr : gradients + shard * size_);
  });
  return {std::accumulate(losses.begin(), losses.begin() + shards, 0.0), shards};
}

template class Stepper<float>;
template class Stepper<double>;

}  // namespace warpfit::cpu
