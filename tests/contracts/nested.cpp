#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/at_key.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/map.hpp>
#include <map>
#include <vector>

#include "support/tensors.hpp"

using namespace conform;
namespace hana = boost::hana;

namespace {

using dense = shape_t<"[?,?]">;

template <class Tensor>
struct lstm_state {
  BOOST_HANA_DEFINE_STRUCT(lstm_state, (Tensor, h), (Tensor, c));
};

struct decoder_state {
  std::vector<lstm_state<dense>> rnn_states;
  std::optional<dense> context;
  int step = 0;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(decoder_state, rnn_states, context, step);

namespace {

decoder_state initial_state(int batch) {
  const dense hidden{batch, 8};
  return {{{hidden, hidden}, {hidden, hidden}}, dense{batch, 16}};
}

std::string verdict_on(const auto& expected, const auto& state) {
  const result<void> same = check_state_is_compatible(expected, state);
  if (same) return "compatible";
  return std::string(same.error().message());
}

constexpr shape_tree cache(int keys, int width) {
  const shape_tree layer = shape_tree::record({{"key", any_shape{keys, width}}, {"step", shape_tree::other()}});
  return shape_tree::record({{"layers", shape_tree::list({layer, layer})}});
}

template <class Expected, class State>
constexpr bool refuted = detail::state_contract<Expected, State>::is_mistake;

using small = shape_t<"[2,8]">;

}  // namespace

static_assert(flatten_with_paths(cache(3, 8))[1].path == "layers[1].key");
static_assert(check_state_is_compatible(cache(3, 8).let_grow("layers[*].key", 0), cache(4, 8)).has_value());

static_assert(refuted<lstm_state<small>, lstm_state<float[2][9]>> && !refuted<lstm_state<small>, lstm_state<dense>>);
static_assert(refuted<std::tuple<shape_t<"[B,T]">>, hana::tuple<shape_t<"[T,B]">>>);
static_assert(refuted<std::array<small, 2>, std::tuple<small, small, small>>);
static_assert(refuted<lstm_state<small>, std::pair<small, small>>);
// Both may be empty.
static_assert(!refuted<std::vector<small>, std::vector<shape<>>>);
static_assert(!refuted<std::optional<small>, std::optional<shape<>>>);
// A large state needs no raised limit.
static_assert(!refuted<std::array<std::array<lstm_state<shape_t<"[B,H]">>, 8>, 16>,
                       std::array<std::array<lstm_state<dense>, 8>, 16>>);

TEST_CASE("every kind of structure flattens with paths") {
  const auto mixed = std::tuple(initial_state(2), hana::make_map(hana::make_pair(BOOST_HANA_STRING("w"), small())),
                                std::map<std::string, std::pair<std::vector<int>, std::string>>{{"a", {{1}, "x"}}},
                                hana::make_tuple(absent(), std::optional<small>(), cache(1, 2)["layers"][0]));
  CHECK(shape_tree_of(mixed).to_text() ==
        "({rnn_states:({h:[2,8],c:[2,8]},{h:[2,8],c:[2,8]}),context:[2,16],step:_},{w:[2,8]},{a:(i32[1],_)},"
        "(-,-,{key:[1,2],step:_}))");
  std::string flattened;
  std::string visited;
  for (const tree_leaf& leaf : flatten_with_paths(mixed, "s")) flattened.append(leaf.path).append(" ");
  for_each_leaf(mixed, [&](std::string_view path, const auto&) { visited.append(path).append(" "); }, "s");
  CHECK(flattened ==
        "s[0].rnn_states[0].h s[0].rnn_states[0].c s[0].rnn_states[1].h s[0].rnn_states[1].c s[0].context s[1].w "
        "s[2].a[0] s[3][2].key ");
  CHECK(visited == flattened);

  const auto erased = map_leaves(mixed, [](const auto& tensor) { return any_shape(shape_of(tensor)); });
  CHECK(verdict_on(erased, mixed) == "compatible");
  CHECK(std::get<0>(erased)[BOOST_HANA_STRING("step")] == 0);
  CHECK(std::get<1>(std::get<2>(erased).at("a")) == "x");
}

TEST_CASE("a beam search step finds the leaf that was not tiled") {
  const int beams = 4;
  const decoder_state start = initial_state(2);
  const auto tiled_shape = [&](dense s) { return shape_t<"[B*K,?]">{s[0] * beams, s[1]}; };
  const auto expected = map_leaves(start, tiled_shape);

  decoder_state state = map_leaves(start, [&](dense s) { return dense{s[0] * beams, s[1]}; });
  CHECK_NOTHROW(assert_state_is_compatible(expected, state));

  state.rnn_states[1].c = start.rnn_states[1].c;
  CHECK(THROWN(assert_state_is_compatible(expected, state)) ==
        "wrong shape for rnn_states[1].c: rnn_states[1].c axis 0 must be B*K=8 but is 2; expected [B*K=8,8]; "
        "rnn_states[1].c is [2,8]");
  CHECK(verdict_on(shape_tree_of(expected), shape_tree_of(state)) == verdict_on(expected, state));

  for_each_leaf(state, [&](std::string_view, dense& s) { s = dense{2 * beams, s[1]}; });
  CHECK(verdict_on(expected, state) == "compatible");
}

TEST_CASE("structure is compared before any shape") {
  decoder_state state = initial_state(3);
  state.context.reset();
  CHECK(verdict_on(initial_state(2), state) == "wrong structure for context: context must be a tensor but is absent");
  state.rnn_states.pop_back();
  CHECK(verdict_on(initial_state(2), state) ==
        "wrong structure for rnn_states: rnn_states must be a list of 2 but is a list of 1");

  const lstm_state<small> cell;
  using named = std::map<std::string, small>;
  CHECK(verdict_on(cell, named{{"c", {}}, {"h", {}}}) == "compatible");
  CHECK(verdict_on(cell, named{{"h", {}}}) ==
        "wrong structure for state: state must be a record {h, c} but is a record {h}; c is missing");
  CHECK(verdict_on(cell, named{{"c", {}}, {"h", {}}, {"m", {}}}).ends_with("; m is not expected"));
}

TEST_CASE("leaves that are not tensors are skipped") {
  CHECK(verdict_on(std::tuple(1, small(), small()), std::tuple(std::string("a"), 2.0, small())) == "compatible");
  CHECK(verdict_on(std::tuple(1), std::make_tuple(std::pair(1, 2))) ==
        "wrong structure for [0]: [0] must be a single value but is a list of 2");
}

TEST_CASE("the compiler says of a state what the program would") {
  using expected = std::tuple<int, lstm_state<small>>;
  using state = std::tuple<int, lstm_state<shape_t<"[2,9]">>>;
  constexpr auto words = detail::words_of<detail::state_contract<expected, state>>;
  CHECK(words.view() == verdict_on(shape_tree_of(expected()), shape_tree_of(state())));
}

TEST_CASE("a name is one size throughout a state") {
  const any_shape batch = [] {
    any_shape s;
    s.push_back(std::nullopt, "B");
    return s;
  }();
  CHECK(verdict_on(std::pair(batch, batch), std::pair(any_shape{2}, any_shape{2})) == "compatible");
  CHECK(verdict_on(std::pair(batch, batch), std::pair(any_shape{2}, any_shape{3})).find("B = 2 from [0] axis 0") !=
        std::string::npos);
}

TEST_CASE("a chosen axis may grow from step to step") {
  const shape_tree invariant = cache(3, 8).let_grow("layers[*].key", -2);
  CHECK(verdict_on(invariant, cache(3, 8)) == "compatible");
  CHECK(verdict_on(invariant, cache(4, 8)) == "compatible");
  CHECK(verdict_on(cache(3, 8), cache(4, 8)).starts_with("wrong shape for layers[0].key"));
  CHECK(verdict_on(invariant, cache(4, 9)).find("axis 1 must be 8 but is 9") != std::string::npos);
  CHECK(verdict_on(invariant, cache(2, 8)) ==
        "wrong shape for layers[0].key: layers[0].key axis 0 must be at least 3 but is 2; it may grow but never "
        "shrink; expected [3,8]; layers[0].key is [2,8]");
  CHECK(verdict_on(cache(3, 8).let_grow("layers[0].key", 0), cache(4, 8)).starts_with("wrong shape for layers[1]"));

  using keys = shape_t<"[B,P]">;
  CHECK(verdict_on(shape_tree(keys{2, 5}).let_grow("", 1), keys{2, 6}) == "compatible");
  CHECK(THROWN(cache(3, 8).let_grow("layer[*].key", 0)) == "no tensor has the path layer[*].key");
  CHECK(THROWN(cache(3, 8).let_grow("*[1].key", 2)) == "axis 2 is out of range: layers[1].key has axes -2 to 1");
}

TEST_CASE("a tree refuses misuse and stays as it was") {
  shape_tree tree = cache(1, 2);
  CHECK(THROWN(tree.insert("layers", small())) == "the record already has a field named layers");
  CHECK(THROWN(tree.push_back(small())) == "push_back needs a list but the tree is a record {layers}");
  CHECK(THROWN(tree["layers"][2]) == "index 2 is out of range for a list of 2");
  CHECK(THROWN(tree["heads"]) == "there is no heads in a record {layers}");

  shape_tree deep = small();
  for (int depth = 0; depth < limits::tree_depth; ++depth) deep = shape_tree::list({deep});
  CHECK(THROWN(tree.insert("deep", deep)) == "a tree may nest at most 64 deep");
  CHECK(tree == cache(1, 2));
}
