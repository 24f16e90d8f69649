#pragma once

#include "conform/support/build_mode.hpp"

// Input past one of these gets a diagnostic of kind `limit`.
namespace CONFORM_NAMESPACE::limits {

inline constexpr int rank = 64;
inline constexpr int outputs = 65536;          // of one call
inline constexpr int output_length = 1 << 24;  // of all the names and expressions in them
inline constexpr int text_length = 1 << 20;    // in bytes
inline constexpr int nesting = 32;             // of parentheses in an expression
inline constexpr int expression_tokens = 512;  // numbers, names and operators in an expression
inline constexpr int expression_terms = 64;    // once multiplied out
inline constexpr int name_length = 128;        // of a size's name
inline constexpr int attribute_length = 256;   // of a text in a C++ options struct, or a string attribute
inline constexpr int call_depth = 64;          // of rules that call rules
inline constexpr int tree_depth = 64;          // of lists and records within each other

}  // namespace CONFORM_NAMESPACE::limits
