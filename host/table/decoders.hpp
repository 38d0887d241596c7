// Streams that decode another stream, which must outlive them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "table/input_file.hpp"

namespace warpfit::table {

/// All the members of a gzip file. Reading throws FileError if it is damaged or cut short.
std::unique_ptr<ByteStream> gunzip(ByteStream& source, const std::string& file);

/// The text in UTF-8. At a byte that is not valid it ends, with one that UTF-8 never has.
std::unique_ptr<ByteStream> to_utf8(ByteStream& source, const std::string& encoding);

/// The count of bytes before the first that is not valid UTF-8.
std::size_t valid_utf8_length(std::string_view text);

}  // namespace warpfit::table
