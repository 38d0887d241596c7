#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "backend/batched.hpp"

namespace warpfit::many {

/// A call's data and groups, in the memory of the backend that runs it.
class ResidentData {
 public:
  /// Throws InvalidArgument unless the groups are of these rows, and the backend can read them.
  /// Host data goes to a GPU whole. The data may have no targets.
  ResidentData(Backend& backend, const Dataset& data, const Groups& groups);

  Backend& backend() const { return backend_; }
  const Dataset& data() const { return data_; }
  const GroupIndex& arrangement() const { return arrangement_; }
  Lists lists(std::span<const Strip> strips = {}, std::span<const Index> listed = {}) const {
    return {starts_, strips, listed, arrangement_.offsets};
  }

  /// With its table and groups filled in.
  Job job(Index targets, bool intercept) const;

 private:
  void upload_view(InputView& view);

  Backend& backend_;
  Dataset data_;
  const GroupIndex& arrangement_;
  FlatArray<Index> order_;
  FlatArray<Index> offsets_;
  std::vector<std::shared_ptr<void>> uploads_;
  std::vector<const void*> starts_;
};

/// Throws InvalidArgument if the host could not hold this many bytes.
void check_host_room(double bytes, const char* what);

}  // namespace warpfit::many
