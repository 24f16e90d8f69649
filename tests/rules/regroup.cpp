#include <conform/conform.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <random>
#include <vector>

#include "support/corpus.hpp"
#include "support/planned.hpp"
#include "support/tensors.hpp"

using namespace conform;

namespace {

template <fixed_string Text>
using S = shape_t<Text>;
using sizes = std::vector<int>;

// The coordinates of an element, from its place in row-major order.
sizes coordinates(int place, const sizes& shape) {
  sizes all(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; place /= shape[axis]) all[axis] = place % shape[axis];
  return all;
}

// Whether the coordinate on `axis` of `from` alone decides that on `other` of `to`.
bool decides(const sizes& from, std::size_t axis, const sizes& to, std::size_t other, int count) {
  sizes seen(static_cast<std::size_t>(from[axis]), -1);
  for (int place = 0; place < count; ++place) {
    int& known = seen[static_cast<std::size_t>(coordinates(place, from)[axis])];
    if (known >= 0 && known != coordinates(place, to)[other]) return false;
    known = coordinates(place, to)[other];
  }
  return true;
}

// Labels each element with its coordinates. Every new axis must lie within one old axis, or be whole old axes.
bool keeps_parts(const sizes& from, const sizes& to, int count) {
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    bool is_within_one = to[axis] == 1;
    int whole = 1;
    for (std::size_t old = 0; old < from.size(); ++old) {
      is_within_one = is_within_one || decides(from, old, to, axis, count);
      whole *= decides(to, axis, from, old, count) ? from[old] : 1;
    }
    if (!is_within_one && whole != to[axis]) return false;
  }
  return true;
}

sizes random_factors(int count, std::mt19937& random) {
  sizes all(1 + random() % 4, 1);
  for (int prime = 2; count > 1; ++prime) {
    for (; count % prime == 0; count /= prime) all[random() % all.size()] *= prime;
  }
  return all;
}

}  // namespace

using Split = S<"[B,T,H,E]">;
static_assert(::test::plans<Split, ops::regroup, S<"[B,T,H*E]">, Split>);
static_assert(::test::plans<S<"[B,T,(H E)]">, ops::regroup, Split, S<"[B,T,H*E]">>);
static_assert(::test::plans<S<"[B,T,(H E)]">, op<"regroup", "shape=[B,T,-1]">, Split>);
static_assert(::test::plans<S<"[T,H,E]">, ops::regroup, S<"[T,?]">, S<"[T,H,E]">>);
static_assert(std::same_as<S<"[( H  E ), (2 3)]">, shape<ordered_dim<"(H E)">, ordered_dim<"(2 3)", 6>>>);
static_assert(std::is_convertible_v<S<"[(H E)]">, S<"[H*E]">> && std::is_convertible_v<dim_t<"(H E)">, dim_t<"H*E">>);
static_assert(!std::is_convertible_v<S<"[H*E]">, S<"[(H E)]">> && !std::is_convertible_v<S<"[(E H)]">, S<"[(H E)]">>);
static_assert(std::same_as<decltype(dim<"(H E)">(6) + dim<0>()), dim_t<"H*E">>);
static_assert(may_have_shape<"[(H E)]", S<"[H*E]">> && !may_have_shape<"[(H E)]", S<"[(E H)]">>);
static_assert(std::same_as<infer_t<rule<"f(x: [(A B)]) -> [(B A), A]">, S<"[(H E)]">>, S<"[(E H),H]">>);
static_assert(!accepts<rule<"f(x: [(A B)], y: [A])">, S<"[(H E)]">, S<"[E]">>);

TEST_CASE("axis order") { ::test::check_rows(::test::read_corpus("axis_order.tsv")); }

TEST_CASE("regroup accepts exactly the reshapes that keep parts whole") {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 1500; ++round) {
    const int count = std::vector{12, 16, 24, 30, 36, 48, 60, 72}[random() % 8];
    const sizes from = random_factors(count, random);
    const sizes to = random_factors(count, random);
    INFO(any_shape(from), " to ", any_shape(to));
    const bool fits = ops::regroup.fits(any_shape(from), any_shape(to));
    CHECK(fits == keeps_parts(from, to, count));
    accepted += fits ? 1 : 0;
  }
  CHECK((accepted > 300 && accepted < 1200));
}

TEST_CASE("a refusal gives the permute that fixes it") {
  constexpr std::string_view on_merge =
      "regroup: axis 1 (H) of x would cross axis 2 (T), which scrambles the elements; x is [B,H,T,E]; permute x with "
      "axes [0,2,1,3] first";
  static_assert(error_of<ops::regroup, S<"[B,H,T,E]">, S<"[B,T,H*E]">> == on_merge);
  CHECK(::test::say("regroup", "shape=[B,T,H*E]", "[B,H,T,E]") == on_merge);
  CHECK(THROWN(ops::regroup(S<"[?,?,?]">{2, 7, 64}, S<"[?,?,?,?]">{2, 4, 7, 16})) ==
        "regroup: axis 1 (4) of shape [2,4,7,16] would cross axis 2 (7), which scrambles the elements; x is [2,7,64]; "
        "regroup to [2,7,4,16] and then permute with axes [0,2,1,3]");
  CHECK(::test::say("regroup", "shape=[D,C,B,A]", "[A,B,C,D]").ends_with("permute x with axes [3,2,1,0] first"));
  CHECK(::test::say("regroup", "shape=[2,4,9]", "[2,6,6]").starts_with("regroup: [6,6] does not become [4,9] by"));
  CHECK(::test::say("broadcast", "-", "[(B H)];[(H B)]") ==
        "broadcast: inputs[1] axis 0 must be (B H) but is (H B) ((B H) from inputs[0] axis 0); the size is the same, "
        "but its parts lie in another order; inputs[1] is [(H B)]");
}

TEST_CASE("names tell axes apart whatever their values") {
  context c;
  const shape_handle target = c.parse_shape("[A*B=4,C=3]");
  CHECK(c.apply(ops::regroup, {c.parse_shape("[A=4,B=1,C=3]")}, {}, {target})->to_text() == "[(A=4 B=1),C=3]");
  CHECK_FALSE(::test::reference("regroup", "shape=[T,H,E]", "[H=4,T=4,E=8]").ok);
  CHECK(::test::say("rearrange", "pattern=\"(a b) -> b a\"", "[(H E)]") == "[E,H]");
  CHECK_FALSE(::test::reference("rearrange", "pattern=\"(a b) -> b a\" a=E", "[(H E)]").ok);
}

TEST_CASE("an ordered axis prints as it parses") {
  for (const char* notation : {"[(H E)]", "[(2 3),(B=4 H=2)]", "[(H E)=6]", "[(? 4)]", "[(H+1 (T+1)//2)]", "[(0 B)]"}) {
    context c;
    const text printed = c.parse_shape(notation).to_text();
    CHECK(printed == (notation == std::string_view("[(0 B)]") ? "[(0 B)=0]" : notation));
  }
  CHECK(::test::say("broadcast", "-", "[(H 1)]").find("a part other than a plain 1") != std::string::npos);
  CHECK_FALSE(::test::reference("broadcast", "-", "[(A (B C))]").ok);
}

TEST_CASE("a pointer regroups") {
  float memory[24]{};
  const auto rows = view_as(memory, shape_from(dim<"T">(2), dim<"H">(3), dim<"E">(4)));
  const auto merged = rows.regroup(shape_from(dim<"T">(2), dim<"H*E">(12)));
  CHECK(to_string(merged.shape()) == "[T=2,(H E)=12]");
  CHECK(merged[1].regroup(shape_from(dim<"H">(3), dim<"E">(4)))[2].data() == memory + 20);
  CHECK_THROWS_AS(merged.regroup(shape_from(dim<"T">(3), dim<"H">(2), dim<"E">(4))), shape_error);
}
