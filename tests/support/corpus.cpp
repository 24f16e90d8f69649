#include <doctest/doctest.h>
#include <fstream>
#include <ostream>
#include <sstream>

#include "support/corpus.hpp"

namespace test {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream in{std::string(text)};
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<row> read_corpus(std::string_view file, std::string_view op) {
  std::ifstream in(std::string(CONFORM_TEST_DATA "/").append(file));
  std::vector<row> rows;
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with('#')) continue;
    const std::vector<std::string> cells = split(line, '\t');
    if (op.empty() || cells.at(0) == op) rows.push_back({cells.at(0), cells.at(1), cells.at(2), cells.at(3)});
  }
  REQUIRE_MESSAGE(!rows.empty(), "no rows in ", file);
  return rows;
}

void check_rows(const std::vector<row>& rows) {
  for (const row& r : rows) {
    const answer got = reference(r.op, r.attributes, r.inputs);
    INFO(r.describe(), " gave ", got.text);
    const std::vector<std::string> expected = split(r.expected, ':');
    CHECK((got.ok ? got.text : "error") == (r.is_valid() ? r.expected : "error"));
    if (expected.size() > 1) CHECK(got.text.find(expected[1]) != std::string::npos);
    // A mistake in the shapes must be found by the rule, not by a failure to read the row.
    if (!got.ok) CHECK(got.text.starts_with(r.op + ": "));
  }
}

}  // namespace test
