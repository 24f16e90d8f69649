#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "conform/notation/syntax.hpp"
#include "conform/support/small_vector.hpp"

// A parsed schema. Its records refer to each other by index.
namespace conform::detail {

struct schema_variable {
  enum role_type : unsigned char { size, count, option };

  std::string name;
  role_type role = size;
};

// A size expression in postfix order. The `value` of a name is its variable.
using schema_formula = std::vector<size_token>;

struct schema_equation {
  std::size_t left;
  std::size_t right;
};

// One tensor, or one for each value of its indices.
struct schema_line {
  std::vector<std::size_t> axes;     // formulas
  std::vector<std::size_t> indices;  // variables, in the order of the name
  std::vector<std::size_t> options;  // variables that must all be on
  element_type element = element_type::unspecified;
  bool ranked = true;
  bool optional = false;
  bool is_buffer = false;
};

// One side of an `(a|b)`.
struct schema_pick {
  std::size_t choice;
  std::size_t side;
};

// The numbers in a name, from left to right.
using name_indices = small_vector<int64_t, 2>;

// A line's name with each choice made.
struct schema_spelling {
  std::size_t line = 0;
  std::vector<std::string> pieces;  // an index stands between each two
  std::vector<schema_pick> picks;

  std::string with(const name_indices& indices) const {
    std::string name = pieces[0];
    std::size_t piece = 1;
    for (const int64_t index : indices) name.append(std::to_string(index)).append(pieces[piece++]);
    return name;
  }
};

// A name with each run of digits cut to a 0, which all names that fit a pattern share.
inline std::string name_skeleton(std::string_view name) {
  std::string out;
  bool in_number = false;
  for (const char c : name) {
    if (!in_number || !is_digit(c)) out.push_back(is_digit(c) ? '0' : c);
    in_number = is_digit(c);
  }
  return out;
}

struct schema_tables {
  using spelling_index = std::unordered_map<std::string, std::vector<std::size_t>>;

  std::vector<schema_variable> variables;
  std::unordered_map<std::string, std::size_t> variable_named;
  std::vector<schema_formula> formulas;
  std::vector<schema_equation> equations;
  std::vector<schema_line> lines;
  std::vector<std::size_t> choices;  // how many sides each has
  std::vector<schema_spelling> spellings;
  spelling_index plain;    // by name
  spelling_index indexed;  // by skeleton
  std::size_t longest_name = 0;
  bool any_prefix = false;
};

}  // namespace conform::detail
