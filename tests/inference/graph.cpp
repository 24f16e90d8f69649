#include <conform/inference.hpp>
#include <doctest/doctest.h>
#include <optional>
#include <ostream>
#include <string>

#include "support/reference.hpp"

using namespace conform;

namespace {

registered_rule rule_named(std::string_view name) { return *test::rules().find(name); }

std::string message(const auto& outcome) { return outcome ? "" : std::string(outcome.error().message()); }

// x [?,?] -> projection by w [?,512] -> eight heads
struct network {
  context c;
  shape_handle x = c.parse_shape("[T,?]");
  shape_handle w = c.parse_shape("[?,?]");
  shape_handle hidden = (*c.apply(rule_named("matmul"), {x, w}, "project"))[0];
  shape_handle heads = (*c.apply(rule_named("split_heads").with("num_heads=8"), {hidden}, "heads"))[0];
};

}  // namespace

TEST_CASE("what a later node learns holds for the earlier ones") {
  network n;
  CHECK(n.heads.to_text() == "[8,T,?]");
  REQUIRE(n.c.apply(rule_named("matmul"), {n.heads, n.c.parse_shape("[64,3]")}, "score"));
  CHECK(n.w.to_text() == "[?,512]");
  n.c.merge(n.x[1], 20);
  CHECK(n.w.to_text() == "[20,512]");
  CHECK_FALSE(same_handle(n.x[1], n.w[0]));
}

TEST_CASE("a condition that fails later names its own node") {
  network n;
  CHECK(message(n.c.apply(rule_named("matmul"), {n.hidden, n.c.parse_shape("[100,3]")}, "other")) ==
        "heads: split_heads: x axis 1 must be evenly divisible by num_heads = 8 but is 100; x is [T,100]");
}

TEST_CASE("a node that fails leaves the context as it was") {
  context c;
  const shape_handle q = c.parse_shape("[?,?]");
  const shape_handle k = c.parse_shape("[?,4]");
  CHECK(message(c.apply(rule_named("scaled_dot_product_attention"),
                        {q, k, c.parse_shape("[5,4]"), c.parse_shape("[2,6]")}, "attend"))
            .starts_with("attend: scaled_dot_product_attention: mask axis 1 must be 1 or 5 but is 6"));
  CHECK_FALSE(c.failed());
  CHECK(q.to_text() == "[?,?]");
  CHECK(k.to_text() == "[?,4]");
  CHECK(open_conditions(c).empty());
}

TEST_CASE("open conditions are listed, and checked without inferring again") {
  network n;
  const auto open = open_conditions(n.c);
  REQUIRE(open.size() == 2);
  CHECK(open[0].message() == "project: matmul: b axis 0 must be a axis 1");
  CHECK(open[1].message() == "heads: split_heads: x axis 1 must be evenly divisible by num_heads = 8");

  CHECK(message(check_conditions(n.c, {{n.x, {7, 20}}, {n.w, {21, 512}}})) ==
        "project: matmul: b axis 0 must be 20 but is 21 (20 from a axis 1); b is [21,512]");
  CHECK(message(check_conditions(n.c, {{n.x, {7, 20}}, {n.w, {20, 500}}})) ==
        "heads: split_heads: x axis 1 must be evenly divisible by num_heads = 8 but is 500; x is [7,500]");
  CHECK(check_conditions(n.c, {{n.x, {7, 20}}, {n.w, {20, 512}}}));
  CHECK(message(check_conditions(n.c, {{n.x, {7, 20}}, {"T", 8}})) == "a size must be T = 7 but is 8 (T = 7)");
  CHECK(message(check_conditions(n.c, {{n.x, {7, 20}}})).ends_with("the real sizes given do not decide this"));
  CHECK(message(check_conditions(n.c, {{n.x, {7}}})) == "the shape [T,?] must be rank 1 but is rank 2");
  CHECK(n.heads.to_text() == "[8,T,?]");
}

TEST_CASE("a node that met an unknown rank is never passed as checked") {
  context c;
  const shape_handle x = c.unknown_shape();
  REQUIRE(c.apply(rule_named("matmul"), {x, c.parse_shape("[3,4]")}, "first"));
  CHECK(open_conditions(c).size() == 1);
  CHECK(message(check_conditions(c, {{x, {2, 5}}})).starts_with("first: matmul: a rank or a size was unknown"));
}

TEST_CASE("a long chain of unknowns resolves without recursion") {
  context c;
  constexpr int length = 20000;
  small_vector<dim_handle> sizes;
  for (int i = 0; i < length; ++i) sizes.push_back(c.unknown_dim());
  for (int i = length - 1; i > 0; --i) c.merge(sizes[i], sizes[i - 1] + 1);
  c.merge(sizes[0], 5);
  CHECK(sizes.back().value() == length + 4);
}

TEST_CASE("a handle of another context is caught") {
  context a;
  context b;
  const dim_handle mine = b.make_dim(3);
  b.merge(mine, a.make_dim(3));
  CHECK(message(b.take_status()) == "a handle was used in a context that did not make it");
  CHECK(message(b.apply(rule_named("broadcast"), {a.parse_shape("[1]")})) ==
        "a handle was used in a context that did not make it");

  // Even one whose context has died and left its address to another.
  std::optional<context> reused(std::in_place);
  const dim_handle stale = reused->make_dim(3);
  reused.emplace();
  reused->merge(reused->make_dim(3), stale);
  CHECK(reused->failed());
}

TEST_CASE("where names are no promise, an equation on them stays open") {
  context c;
  detail::access::engine_of(c).names_are_promises = false;
  c.merge(c.parse_dim("T"), 1);
  CHECK(!c.failed());
  CHECK(open_conditions(c).size() == 1);
  c.merge(c.parse_dim("T"), c.parse_dim("T+1"));
  CHECK(c.failed());
}
