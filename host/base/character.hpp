// Shared by the library and the program.
#pragma once

#include <cwchar>
#include <string_view>

namespace warpfit {

struct Character {
  std::string_view bytes;
  wchar_t code;  ///< The byte itself, if it is not valid.
  bool valid;
};

/// Removes the first character of a text that is not empty. The thread's locale must be UTF-8.
inline Character consume_character(std::string_view& text) {
  std::mbstate_t state{};
  wchar_t code = 0;
  const std::size_t length = std::mbrtowc(&code, text.data(), text.size(), &state);
  const bool valid = length >= 1 && length <= text.size();
  const Character character{text.substr(0, valid ? length : 1),
                            valid ? code : static_cast<wchar_t>(text.front() & 0xff), valid};
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace warpfit
