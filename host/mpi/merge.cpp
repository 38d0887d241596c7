#include <algorithm>
#include <set>

#include "failure.hpp"
#include "warpfit/error.hpp"
#include "warpfit/mpi.hpp"

namespace warpfit::mpi {
namespace {

using Combine = void(Accumulator& earlier, const Accumulator& later);

// A binomial tree. After the round of `span`, a rank that is a multiple of 2 * span holds its own
// and the next ranks', up to that many. So each rank sends once, and the order of the merges
// depends on nothing but the number of ranks. One that fails goes on passing messages.
Accumulator combine_in_rank_order(MPI_Comm comm, Accumulator total, Combine combine) {
  const Group group(comm);
  const int rank = group.rank();
  const std::string me = name_ranks(rank, rank);
  Failure failure;
  int span = 1;
  for (; rank % (2 * span) == 0 && rank + span < group.size(); span *= 2) {
    const std::string later = group.receive(rank + span);
    if (later.empty()) continue;  // That rank has failed.
    const int last = std::min(rank + 2 * span, group.size()) - 1;
    failure.attempt(name_ranks(rank + span, last) + " against " + name_ranks(rank, rank + span - 1),
                    [&] { combine(total, Accumulator::deserialize(later)); });
  }
  std::string text;
  failure.attempt(me, [&] { text = total.serialize(); });
  const int parent = rank & (rank - 1);
  if (rank > 0) group.send(text, parent);

  group.broadcast(text, 0);
  if (rank > 0 && !text.empty()) {
    failure.attempt(me, [&] { total = Accumulator::deserialize(text); });
  }
  failure.raise_everywhere(group);
  return total;
}

void combine_rows(Accumulator& earlier, const Accumulator& later) {
  if (!later.moments()) return;
  if (earlier.moments()) {
    earlier.merge(later);
  } else {
    earlier = later;
  }
}

// Columns travel as an accumulator without rows.
void combine_columns(Accumulator& earlier, const Accumulator& later) {
  earlier = Accumulator({.source_columns = unite_columns(earlier.options().source_columns,
                                                         later.options().source_columns)});
}

std::string describe_column(const std::vector<SourceColumn>& columns, std::size_t place) {
  constexpr const char* kKinds[] = {"' (numbers)", "' (dates)", "' (text)"};
  if (place >= columns.size()) return "absent";
  return '\'' + columns[place].name + kKinds[static_cast<int>(columns[place].kind)];
}

}  // namespace

std::vector<SourceColumn> unite_columns(std::vector<SourceColumn> first,
                                        const std::vector<SourceColumn>& second) {
  if (first.empty()) first = second;
  const std::vector<SourceColumn>& more = second.empty() ? first : second;
  for (std::size_t j = 0; j < std::max(first.size(), more.size()); ++j) {
    if (describe_column(first, j) != describe_column(more, j)) {
      throw InvalidArgument(std::string("column ").append(std::to_string(j)) +
                            " (counting from 0) is " + describe_column(more, j) + " against " +
                            describe_column(first, j));
    }
    if (first[j].has_reference_level != more[j].has_reference_level) {
      throw InvalidArgument("column '" + first[j].name +
                            "' has a reference level in only one list");
    }
    std::set<std::string> levels(first[j].levels.begin(), first[j].levels.end());
    levels.insert(more[j].levels.begin(), more[j].levels.end());
    first[j].levels.assign(levels.begin(), levels.end());
  }
  return first;
}

std::vector<SourceColumn> agree_on_columns(MPI_Comm comm, const std::vector<SourceColumn>& mine) {
  const Accumulator sorted({.source_columns = unite_columns(mine, {})});
  return combine_in_rank_order(comm, sorted, combine_columns).options().source_columns;
}

Accumulator merge(MPI_Comm comm, const Accumulator& mine) {
  return combine_in_rank_order(comm, mine, combine_rows);
}

Accumulator accumulate(MPI_Comm comm, Context& context, const InputView& x, const InputView& y,
                       const std::optional<InputView>& weights, const AccumulatorOptions& options) {
  Accumulator mine(options);
  together(comm, [&] {
    if (x.rows != 0 || y.rows != 0) mine.add(context, x, y, weights);
  });
  return merge(comm, mine);
}

LeastSquaresFit fit_least_squares(MPI_Comm comm, Context& context, const InputView& x,
                                  const InputView& y, const LeastSquaresOptions& options) {
  const Accumulator all =
      accumulate(comm, context, x, y, options.weights,
                 {options.intercept, options.missing, options.form, options.degrees});
  LeastSquaresFit fit;
  together(comm, [&] { fit = all.solve(context, {options.minimum_norm}); });
  return fit;
}

}  // namespace warpfit::mpi
