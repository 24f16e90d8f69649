#pragma once

#include <string>
#include <string_view>

#include "conform/checkpoints/schema.hpp"

namespace conform::detail {

// For a part of a schema that families share but for one word.
inline std::string replaced(std::string_view source, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = 0; (at = source.find(from)) != std::string_view::npos; source.remove_prefix(at + from.size())) {
    out.append(source.substr(0, at)).append(to);
  }
  return out.append(source);
}

}  // namespace conform::detail
