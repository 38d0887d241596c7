// The checksummed JSON that holds every saved model and accumulator: see docs/model-format.md.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/source_column.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

class DocumentWriter {
 public:
  explicit DocumentWriter(std::string_view kind);

  void add_flag(std::string_view key, bool value);
  void add_count(std::string_view key, Index value);
  void add_counts(std::string_view key, std::span<const Index> values);
  /// Numbers must be finite.
  void add_number(std::string_view key, double value);
  void add_numbers(std::string_view key, std::span<const double> values);
  void add_string(std::string_view key, std::string_view value);
  /// Names may hold any bytes.
  void add_names(std::string_view key, std::span<const std::string> names);
  void add_columns(std::string_view key, std::span<const SourceColumn> columns);

  std::string text() const;

 private:
  void add(std::string_view key, std::string_view json);

  std::string body_;
};

/// The members of a whole document. One that is absent or of another type throws InvalidArgument.
class DocumentReader {
 public:
  /// Checks `text` and hands it to `take`. Throws FileError, naming `origin`, if it is damaged, is
  /// too new, or makes `take` throw InvalidArgument.
  static void read(std::string_view text, std::string_view origin,
                   const std::function<void(const DocumentReader&)>& take);

  /// Throws FileError unless the document is of this kind.
  void require_kind(std::string_view kind) const;

  bool has(std::string_view key) const;
  bool flag(std::string_view key) const;
  Index count(std::string_view key) const;
  std::vector<Index> counts(std::string_view key) const;
  double number(std::string_view key) const;
  std::vector<double> numbers(std::string_view key) const;
  std::string word(std::string_view key) const;
  std::vector<std::string> names(std::string_view key) const;
  std::vector<SourceColumn> columns(std::string_view key) const;

 private:
  struct Members;

  DocumentReader(const Members& members, std::string_view origin)
      : members_(members), origin_(origin) {}

  const Members& members_;
  std::string_view origin_;
};

/// 16 hex digits that identify a document by its bytes: their CRC-32, then their Adler-32.
std::string compute_document_id(std::string_view text);

/// A file's bytes. Another kind of file is refused from its first ones, however large it is.
std::string read_document_file(const std::filesystem::path& path);

}  // namespace warpfit
