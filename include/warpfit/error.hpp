#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "warpfit/export.hpp"

namespace warpfit {

/// The base of every exception that the library defines, so that one handler catches them all. Each
/// also derives from a standard exception.
class WARPFIT_API Error {
 public:
  virtual ~Error() = default;

  /// The message, as std::exception::what gives it.
  virtual const char* what() const noexcept = 0;
};

/// A bad argument. The message gives its name and value.
class WARPFIT_API InvalidArgument : public std::invalid_argument, public Error {
 public:
  using std::invalid_argument::invalid_argument;
  const char* what() const noexcept override { return std::invalid_argument::what(); }
};

/// A NaN or an infinity in the data.
class WARPFIT_API NonFiniteValue : public InvalidArgument {
 public:
  NonFiniteValue(const std::string& message, std::int64_t row, std::int64_t column)
      : InvalidArgument(message), row_(row), column_(column) {}

  /// The row, from 0.
  std::int64_t row() const { return row_; }
  /// The column of [x y], from 0: the targets follow the features, and the weights
  /// follow the targets.
  std::int64_t column() const { return column_; }

 private:
  std::int64_t row_;
  std::int64_t column_;
};

/// A weight below zero.
class WARPFIT_API NegativeWeight : public InvalidArgument {
 public:
  NegativeWeight(const std::string& message, std::int64_t row)
      : InvalidArgument(message), row_(row) {}

  /// The row, from 0.
  std::int64_t row() const { return row_; }

 private:
  std::int64_t row_;
};

/// A file that cannot be read or written, or is damaged.
class WARPFIT_API FileError : public std::runtime_error, public Error {
 public:
  using std::runtime_error::runtime_error;
  const char* what() const noexcept override { return std::runtime_error::what(); }
};

/// A GPU that is absent, full or faulty. The message names the call that failed.
class WARPFIT_API DeviceError : public std::runtime_error, public Error {
 public:
  explicit DeviceError(const std::string& message, bool recoverable = true)
      : std::runtime_error(message), recoverable_(recoverable) {}

  const char* what() const noexcept override { return std::runtime_error::what(); }

  /// False when CUDA cannot be used again until the process restarts.
  bool recoverable() const { return recoverable_; }

 private:
  bool recoverable_;
};

}  // namespace warpfit
