#include <conform/conform.hpp>
#include <string>

#include "support/tensors.hpp"

using namespace conform;

namespace {

template <fixed_string Text>
using S = shape_t<Text>;

std::string say(std::string_view signature, std::string_view inputs, std::string_view attributes = {}) {
  registry rules;
  const auto added = rules.add(signature);
  if (!added) return std::string(added.error().message());
  const auto outputs = infer(added->with(attributes), inputs);
  return outputs ? to_string(*outputs) : std::string(outputs.error().message());
}

constexpr auto positions = rule<"positions(x: [B,T,D], table: [M,D]) -> [B,T,D] where T <= M, D % 8 == 0">;

}  // namespace

static_assert(proves<positions, S<"[B,7,8]">, S<"[9,8]">> && proves<positions, S<"[B,M,8*H]">, S<"[M+1,8*H]">>);
static_assert(accepts<positions, S<"[B,T,D]">, S<"[M,D]">> && !proves<positions, S<"[B,T,D]">, S<"[M,D]">>);
static_assert(!accepts<positions, S<"[B,M+1,D]">, S<"[M,D]">> && !accepts<positions, S<"[B,7,12]">, S<"[9,12]">>);

TEST_CASE("a where clause gives one sentence at both stages") {
  constexpr std::string_view sentence =
      "positions: x axis 1 must be at most M = 512 but is 513 (M = 512 from table axis 0); x is [1,513,768]";
  static_assert(error_of<positions, S<"[1,513,768]">, S<"[512,768]">> == sentence);
  CHECK(THROWN(positions(S<"[1,?,768]">{513}, S<"[?,768]">{512})) == sentence);
  CHECK(positions.fits(S<"[1,?,?]">{512, 8}, S<"[?,?]">{512, 8}));
  CHECK_FALSE(positions.fits(S<"[1,T,D]">{512, 12}, S<"[M,D]">{512, 12}));
}

TEST_CASE("more tokens than positions") {
  const char* const signature = "positions(x: [B,T,D], table: [M,D]) -> [B,T,D] where T <= M";
  CHECK(say(signature, "[1,513,768];[512,768]").find("at most") != std::string::npos);
  CHECK(say(signature, "[1,512,768];[512,768]") == "[1,512,768]");
  CHECK(say(signature, "[B,M+1,D];[M,D]").starts_with("positions: x axis 1 must be at most M"));
}

TEST_CASE("every relation holds exactly where it does on numbers") {
  for (int a = 0; a < 7; ++a) {
    for (int b = 0; b < 7; ++b) {
      const std::pair<const char*, bool> cases[] = {{"A == B", a == b},
                                                    {"A < B", a < b},
                                                    {"A <= B", a <= b},
                                                    {"A > B", a > b},
                                                    {"A >= B", a >= b},
                                                    {"3 < A", 3 < a},
                                                    {"3 >= A + B", 3 >= a + b},
                                                    {"A % 3 == 2", a % 3 == 2},
                                                    {"0 == A % B", b > 0 && a % b == 0},
                                                    {"1 <= A < B", 1 <= a && a < b},
                                                    {"A == 2*B + 1", a == 2 * b + 1},
                                                    {"A == 2*K, K > B", a % 2 == 0 && a / 2 > b}};
      for (const auto& [condition, holds] : cases) {
        INFO(condition, " at ", a, ", ", b);
        const std::string sizes = "[" + std::to_string(a) + "," + std::to_string(b) + "]";
        CHECK((say(std::string("f(x: [A,B]) -> [] where ") + condition, sizes) == "[]") == holds);
        CHECK(size_scope().check_shape(std::string("[A,B] where ") + condition, any_shape{a, b}).has_value() == holds);
      }
      CHECK(fits<"[A,B] where A == 2*K, K > B">(S<"[?,?]">{a, b}) == (a % 2 == 0 && a / 2 > b));
      CHECK(fits<"[A,B] where A == B">(S<"[?,?]">{a, b}) == (a == b));
    }
  }
}

TEST_CASE("an equation solves a variable") {
  CHECK(say("f(x: [T,H*E]) -> [T,H,E] where H == 8", "[T,64]") == "[T,8,8]");
  CHECK(say("f(q: [H], k: [KV]) -> [G] where H == G * KV", "[32];[8]") == "[4]");
  CHECK(say("f(x: [N], b?: [K]) -> [N] where K <= N", "[3];-") == "[3]");
  CHECK(say("f(x: [T,H*E]; H) -> [H,T,E]", "[T,64]", "H=4") == "[4,T,16]");
  CHECK(say("f(x: [T,H*E]; H) -> [H,T,E]", "[T,64]") == "f: attribute H is required");
  CHECK(say("f(x: [N]) where N = 3", "[3]").starts_with("f: expected one of == < <= > >= at position 19"));
}

TEST_CASE("a contract's conditions") {
  CHECK(THROWN(with_shape<"[T,D] where D % 8 == 0">(S<"[?,?]">{3, 12}, "x")) ==
        "wrong shape for x: x axis 1 must be evenly divisible by 8 but is D=12; expected [T,D] where D%8==0; x is "
        "[3,12]");
  static_assert(!may_have_shape<"[T] where T <= M", S<"[?]">>);
  size_scope sizes;
  CHECK(sizes.check_shape<"[T] where T <= M">(S<"[?]">{3}).error().kind == error_kind::unknown_size);
  sizes.set("M", 4);
  CHECK_FALSE(sizes.check_shape<"[T] where T <= M">(S<"[?]">{5}));
  CHECK(sizes.check_shape<"[T] where T <= M">(S<"[?]">{4}));
}

// ---- Bounded names

using Tokens = S<"[T<=2048, 64]">;
constexpr auto first_rows = rule<"first_rows(table: [M,D], x: [T,D]) -> [T,D] where T <= M">;

static_assert(std::same_as<Tokens, shape<bounded_dim<"T", 2048>, static_dim<64>>>);
static_assert(std::is_convertible_v<Tokens, S<"[T,64]">> && std::is_convertible_v<Tokens, S<"[T<=4096,64]">>);
static_assert(!std::is_convertible_v<Tokens, S<"[T<=1024,64]">> && !std::is_convertible_v<S<"[T,64]">, Tokens>);
static_assert(std::is_convertible_v<dim_t<"T<=2048">, dim_t<"T">>);
static_assert(proves<first_rows, S<"[2048,64]">, Tokens> &&
              std::same_as<infer_t<first_rows, S<"[2048,64]">, Tokens>, Tokens>);
static_assert(accepts<first_rows, S<"[1024,64]">, Tokens> && !proves<first_rows, S<"[1024,64]">, Tokens>);
static_assert(accepts<rule<"f(x: [T,D]) where T >= 4096">, Tokens>);
static_assert(proves<ops::narrow.with<{.axis = 0}>(), S<"[2048,64]">, static_dim<0>, dim_t<"T<=2048">>);
static_assert(max_elements<Tokens> == 2048 * 64 && max_elements<S<"[B<=4, 2*B+1]">> == 36 &&
              max_elements<S<"[]">> == 1);
static_assert(max_elements<S<"[T<=2048, min(T,128)]">> == 2048 * 128 && max_elements<S<"[min(T,128), 2]">> == 256);

TEST_CASE("a bound is checked when the dimension is made") {
  CHECK(to_string(Tokens{2048}) == "[T=2048,64]");
  CHECK(THROWN(Tokens{2049}) == "shape: value axis 0 must be at most 2048 but is T=2049; value is [T=2049,64]");
  CHECK_THROWS_AS(dim<"T<=8">(9), shape_error);
  static_assert(std::same_as<decltype(with_shape<"[T<=2048, 64]">(S<"[?,64]">{1})), Tokens>);
  CHECK_FALSE(fits<"[T<=2048, 64]">(S<"[?,64]">{2049}));
  CHECK_FALSE(fits<"[T<=2048, 64]">(any_shape{2049, 64}));
  CHECK(say("f(x: [N]) -> [N]", "[T <= 8]") == "[T<=8]");
  CHECK(say("f(x: [N<=4]) -> [N]", "[5]") == "f: x axis 0 must be at most 4 but is 5; x is [5]");

  float memory[max_elements<S<"[T<=4, 2]">>];
  CHECK(view_as(memory, S<"[T<=4, 2]">{3}).size() == 6);
}

TEST_CASE("a divisibility needs a value for each name, and a message names the formula that failed") {
  const shape_t<"[?,?]"> x{3, 4};
  size_scope scope;
  scope.set("HEADS", 2);
  CHECK(scope.check_shape<"[T,D] where D % HEADS == 0">(x).has_value());
  CHECK(scope.check_shape<"[T,D] where D % HEAD == 0">(x).error().message().contains(
      "nothing gives a value to the HEAD"));
  CHECK(scope.check_shape("[T,5]", x).error().where.line() == __LINE__);
  CHECK(scope.check_set("T", 2).error().where.line() == __LINE__);
  CHECK(check_shape<"[T,D] where T*D < 12">(x).error().message().contains("D*T must be at most 11 but is 12"));
  CHECK(check_shape<"[T,D] where D == H*K, H == 3">(x).error().message().contains("no sizes make H*K equal 4"));
}
