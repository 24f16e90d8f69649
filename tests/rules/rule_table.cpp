#include <conform/rules.hpp>
#include <doctest/doctest.h>
#include <fstream>
#include <ostream>
#include <set>
#include <string>

#include "support/corpus.hpp"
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

TEST_CASE("the name that a framework has for an op leads to the rule that serves") {
  for (const conform::detail::synonyms& entry : conform::detail::rule_synonyms) {
    for (const std::string& name : test::split(entry.names + 1, ' ')) {
      CHECK(test::say(name, "-", "[]") == "no rule is named " + name + "; use " + entry.rule + entry.advice);
    }
  }
  using matrix = conform::shape_t<"[2,3]">;
  static_assert(conform::error_of<conform::op<"bmm">, matrix, matrix> == "no rule is named bmm; use matmul");
  CHECK(conform::error_of<conform::op<"Where">, matrix> == test::say("Where", "-", "[2,3]"));
  CHECK(conform::registry().find("bmm").error().hint.empty());
}
