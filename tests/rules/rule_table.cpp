#include <doctest/doctest.h>
#include <fstream>
#include <ostream>
#include <set>
#include <string>

#include "support/reference.hpp"

namespace {

template <class Items, class Describe>
std::string cell(const Items& items, Describe describe) {
  std::string out;
  for (const auto& item : items) out.append(out.empty() ? " " : ", ").append(describe(item));
  return out + " |";
}

std::string port(const conform::port_info& p) {
  return std::string(p.name) + (p.variadic ? "..." : "") + (p.optional ? "?" : "");
}

std::string attribute(const conform::attribute_info& a) {
  const std::string name(a.name);
  if (a.required) return "**" + name + "**";
  return a.default_value.empty() ? name : name + "=" + a.default_value.c_str();
}

// A row of the table, without its last cell.
std::string row_of(const conform::registered_rule& rule) {
  return "| `" + std::string(rule.name()) + "` |" + cell(rule.inputs(), port) + cell(rule.attributes(), attribute) +
         cell(rule.outputs(), port);
}

std::multiset<std::string> documented_rows() {
  std::ifstream page(CONFORM_TEST_DATA "/../../docs/rules.md");
  std::multiset<std::string> rows;
  bool in_reference = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) in_reference = line == "## Reference";
    if (in_reference && line.starts_with("| `")) rows.insert(line.substr(0, line.rfind('|', line.rfind('|') - 1) + 1));
  }
  return rows;
}

}  // namespace

TEST_CASE("the table in docs/rules.md lists the registry, and nothing else") {
  std::multiset<std::string> rows = documented_rows();
  REQUIRE_FALSE(rows.empty());
  for (const conform::registered_rule& rule : test::rules().rules()) {
    const bool is_listed = !rows.extract(row_of(rule)).empty();
    CHECK_MESSAGE(is_listed, "the table lacks: ", row_of(rule));
  }
  for (const std::string& row : rows) FAIL_CHECK("no rule matches: ", row);
}
