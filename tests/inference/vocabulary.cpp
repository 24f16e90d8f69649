// The context's operations, edge by edge beside TensorFlow's InferenceContext. docs/tensorflow.md lists the
// differences.
#include <conform/inference.hpp>
#include <cstdint>
#include <doctest/doctest.h>
#include <initializer_list>
#include <ostream>

using namespace conform;

namespace {

constexpr std::int64_t huge = std::int64_t{1} << 62;
constexpr std::nullopt_t to_end = std::nullopt;

struct fixture {
  context c;
  dim_handle zero = c.make_dim(0);
  dim_handle one = c.make_dim(1);
  dim_handle six = c.make_dim(6);
  dim_handle u = c.unknown_dim();
  dim_handle v = c.unknown_dim();

  shape_handle shape(std::string_view notation) { return c.parse_shape(notation); }

  // Whether it prints so, and is none of this fixture's handles.
  bool is_new(dim_handle dim, std::string_view printed) const {
    for (const dim_handle old : {zero, one, six, u, v}) {
      if (same_handle(dim, old)) return false;
    }
    return dim.to_text() == printed;
  }

  // Whether it is a shape of these very dimensions.
  static bool holds(shape_handle s, const dim_list& dims) {
    bool same = s.rank() == dims.size();
    for (int i = 0; same && i < dims.size(); ++i) same = same_handle(s[i], dims[i]);
    return same;
  }

  // Whether the call that made the argument failed in that way. Clears the failure.
  bool fails(const auto&, error_kind kind) {
    const result<void> status = c.take_status();
    return !status && status.error().kind == kind;
  }

  fixture() = default;
  fixture(const fixture&) = delete;
  fixture& operator=(const fixture&) = delete;
  ~fixture() { CHECK_FALSE(c.failed()); }
};

}  // namespace

// ---- Dimension arithmetic

TEST_CASE_FIXTURE(fixture, "add") {
  const dim_handle other_zero = c.make_dim(0);
  CHECK(same_handle(c.add(zero, other_zero), other_zero));
  CHECK(same_handle(c.add(zero, u), u));
  CHECK(same_handle(c.add(u, 0), u));
  CHECK(is_new(c.add(zero, 6), "6"));
  CHECK(is_new(c.add(u, six), "?"));
  CHECK(is_new(c.add(six, one), "7"));
  CHECK(is_new(c.add(six, -1), "5"));
  CHECK(fails(c.add(huge, huge), error_kind::overflow));
}

TEST_CASE_FIXTURE(fixture, "subtract") {
  CHECK(same_handle(c.subtract(u, zero), u));
  CHECK(is_new(c.subtract(six, v), "?"));
  CHECK(fails(c.merge(v, 7), error_kind::lower_bound));
  CHECK(is_new(c.subtract(u, u), "0"));
  CHECK(is_new(c.subtract(zero, u), "?"));
  CHECK(is_new(c.subtract(six, one), "5"));
  CHECK(fails(c.subtract(one, six), error_kind::lower_bound));
}

TEST_CASE_FIXTURE(fixture, "multiply") {
  const dim_handle other_one = c.make_dim(1);
  CHECK(same_handle(c.multiply(zero, c.make_dim(0)), zero));
  CHECK(same_handle(c.multiply(u, zero), zero));
  CHECK(same_handle(c.multiply(one, other_one), other_one));
  CHECK(same_handle(c.multiply(one, u), u));
  CHECK(same_handle(c.multiply(u, 1), u));
  CHECK(is_new(c.multiply(u, six), "?"));
  CHECK(is_new(c.multiply(six, six), "36"));
  CHECK(fails(c.multiply(huge, 4), error_kind::overflow));
  CHECK(fails(c.multiply(huge + 1, 4), error_kind::overflow));
}

TEST_CASE_FIXTURE(fixture, "divide") {
  CHECK(same_handle(c.divide(u, one), u));
  CHECK(same_handle(c.floor_divide(six, 1), six));
  CHECK(is_new(c.divide(six, 3), "2"));
  CHECK(is_new(c.divide(zero, 3), "0"));
  CHECK(is_new(c.floor_divide(six, 4), "1"));
  CHECK(is_new(c.divide(six, v), "?"));
  CHECK(is_new(c.divide(zero, v), "0"));
  CHECK(is_new(c.divide(v, v), "1"));
  CHECK(fails(c.divide(six, 4), error_kind::divisibility));
  CHECK(fails(c.divide(u, 0), error_kind::lower_bound));
  CHECK(fails(c.floor_divide(six, -1), error_kind::lower_bound));

  const dim_handle quarter = c.divide(u, 4);
  CHECK(is_new(quarter, "?"));
  CHECK(fails(c.merge(u, 6), error_kind::divisibility));
  c.merge(u, 8);
  CHECK(quarter.value() == 2);
}

TEST_CASE_FIXTURE(fixture, "min and max") {
  CHECK(same_handle(c.min(zero, c.make_dim(0)), zero));
  CHECK(same_handle(c.min(zero, u), zero));
  CHECK(same_handle(c.min(u, zero), zero));
  CHECK(is_new(c.min(u, six), "?"));
  CHECK(is_new(c.min(u, u), "?"));
  CHECK(same_handle(c.min(six, one), one));
  CHECK(same_handle(c.min(six, c.make_dim(6)), six));
  CHECK(is_new(c.max(u, zero), "?"));
  CHECK(is_new(c.max(u, u), "?"));
  CHECK(same_handle(c.max(one, six), six));
  CHECK(same_handle(c.max(six, c.make_dim(6)), six));
}

TEST_CASE_FIXTURE(fixture, "element_count") {
  CHECK(is_new(c.element_count(c.make_shape({six})), "6"));
  CHECK(is_new(c.element_count(c.make_shape({u})), "?"));
  CHECK(is_new(c.element_count(c.make_shape({one, six})), "6"));
  CHECK(is_new(c.element_count(c.make_shape({})), "1"));
  CHECK(is_new(c.element_count(c.make_shape({u, zero})), "0"));
  CHECK(is_new(c.element_count(c.make_shape({huge, 4, zero})), "0"));
  CHECK(is_new(c.element_count(c.make_shape({huge, 4, u})), "?"));
  CHECK(is_new(c.element_count(shape("?")), "?"));
  CHECK(fails(c.element_count(shape("[4294967296,4294967296]")), error_kind::overflow));
  CHECK(fails(c.element_count(c.make_shape({huge, 2})), error_kind::overflow));
}

// ---- Assertions and merging

TEST_CASE_FIXTURE(fixture, "with_rank") {
  const shape_handle matrix = shape("[2,?]");
  const shape_handle unknown = shape("?");
  CHECK(same_handle(c.with_rank(matrix, 2), matrix));
  CHECK(fails(c.with_rank(matrix, 3), error_kind::rank));
  CHECK(fails(c.with_rank(unknown, -1), error_kind::rank));
  CHECK(fails(c.with_rank(unknown, std::int64_t{1} << 31), error_kind::limit));

  const shape_handle ranked = c.with_rank(unknown, 2);
  CHECK_FALSE(same_handle(ranked, unknown));
  CHECK_FALSE(same_handle(ranked[0], ranked[1]));
  CHECK(unknown.to_text() == "[?,?]");
  CHECK(fails(c.with_rank(unknown, 3), error_kind::rank));
}

TEST_CASE_FIXTURE(fixture, "bounds on a rank") {
  const shape_handle matrix = shape("[2,?]");
  CHECK(same_handle(c.with_rank_at_least(matrix, 2), matrix));
  CHECK(same_handle(c.with_rank_at_most(matrix, 2), matrix));
  CHECK(same_handle(c.with_rank_at_most(matrix, huge), matrix));
  CHECK(fails(c.with_rank_at_least(matrix, 3), error_kind::rank));
  CHECK(fails(c.with_rank_at_most(matrix, 1), error_kind::rank));

  const shape_handle unknown = shape("?");
  CHECK(same_handle(c.with_rank_at_least(unknown, -1), unknown));
  CHECK(same_handle(c.with_rank_at_least(unknown, 2), unknown));
  CHECK(fails(c.with_rank_at_least(unknown, huge), error_kind::limit));
  CHECK(fails(c.with_rank(unknown, 1), error_kind::rank));
  CHECK(same_handle(c.with_rank_at_most(unknown, 2), unknown));
  CHECK(unknown.rank() == 2);
  CHECK(c.with_rank_at_most(shape("?"), 0).to_text() == "[]");
}

TEST_CASE_FIXTURE(fixture, "with_value") {
  CHECK(same_handle(c.with_value(six, 6), six));
  CHECK(fails(c.with_value(six, 5), error_kind::size));
  CHECK(fails(c.with_value(six, -1), error_kind::size));
  CHECK(fails(c.with_value(u, -1), error_kind::lower_bound));
  CHECK(is_new(c.with_value(u, 3), "3"));
  CHECK(u.value() == 3);
}

TEST_CASE_FIXTURE(fixture, "merging dimensions") {
  CHECK(same_handle(c.merge(six, c.make_dim(6)), six));
  CHECK(same_handle(c.merge(six, c.unknown_dim()), six));
  CHECK(same_handle(c.merge(u, v), u));
  CHECK_FALSE(same_handle(u, v));
  CHECK(same_handle(c.merge(u, six), six));
  CHECK(v.value() == 6);
  CHECK(fails(c.merge(v, 4), error_kind::size));
  CHECK(fails(c.merge(one, six), error_kind::size));
}

TEST_CASE_FIXTURE(fixture, "merging shapes") {
  const auto gives = [&](std::string_view first, std::string_view second) {
    const shape_handle s = shape(first);
    const shape_handle t = shape(second);
    const shape_handle merged = c.merge(s, t);
    CHECK(s.to_text() == t.to_text());
    return same_handle(merged, s) ? 's' : same_handle(merged, t) ? 't' : 'n';
  };
  CHECK(gives("?", "?") == 's');
  CHECK(gives("[?]", "?") == 's');
  CHECK(gives("?", "[?]") == 't');
  CHECK(gives("[2,?]", "[2,?]") == 's');
  CHECK(gives("[2,3]", "[2,?]") == 's');
  CHECK(gives("[2,?]", "[2,3]") == 't');
  CHECK(fails(c.merge(shape("[2]"), shape("[2,3]")), error_kind::rank));

  const shape_handle s = shape("[2,?,5,?]");
  const shape_handle t = shape("[?,3,5,?]");
  CHECK(holds(c.merge(s, t), {s[0], t[1], s[2], s[3]}));

  const shape_handle first = shape("?");
  const shape_handle second = shape("?");
  c.merge(first, second);
  c.with_rank(first, 1);
  CHECK(second.rank() == 1);
}

TEST_CASE_FIXTURE(fixture, "a merge that fails teaches nothing") {
  const shape_handle s = shape("[?,3]");
  CHECK(fails(c.merge(s, shape("[2,4]")), error_kind::size));
  CHECK(fails(c.merge_prefix(s, shape("[2,4]")), error_kind::size));
  const shape_handle expected = c.expect(s, {2, 4});
  CHECK(fails(expected, error_kind::size));
  CHECK(expected.rank() == 2);
  CHECK(s.to_text() == "[?,3]");

  c.require_at_least(u, 5);
  CHECK(fails(c.merge(u, 3), error_kind::lower_bound));
  CHECK_FALSE(u.value());
}

TEST_CASE_FIXTURE(fixture, "merge_prefix") {
  const shape_handle s = shape("[2,?,?,5]");
  const shape_handle p = shape("[2,3,?]");
  const auto [whole, head] = c.merge_prefix(s, p);
  CHECK(holds(whole, {s[0], p[1], s[2], s[3]}));
  CHECK(holds(head, {s[0], p[1], s[2]}));
  CHECK_FALSE(same_handle(c.merge_prefix(s, p).shape, s));
  CHECK_FALSE(same_handle(c.merge_prefix(s, p).prefix, p));
  CHECK(fails(c.merge_prefix(p, s), error_kind::rank));

  const shape_handle unknown = shape("?");
  CHECK(same_handle(c.merge_prefix(s, unknown).shape, s));
  CHECK(same_handle(c.merge_prefix(s, unknown).prefix, unknown));
  CHECK(same_handle(c.merge_prefix(unknown, p).shape, unknown));
  CHECK(same_handle(c.merge_prefix(unknown, p).prefix, p));
}

TEST_CASE_FIXTURE(fixture, "relax") {
  const shape_handle s = c.make_shape({six, u});
  const shape_handle unknown = shape("?");
  CHECK(same_handle(c.relax(s, s), s));
  CHECK(same_handle(c.relax(unknown, unknown), unknown));
  CHECK(same_handle(c.relax(s, c.make_shape({6, u})), s));
  for (const shape_handle lost : {c.relax(s, unknown), c.relax(unknown, s), c.relax(s, shape("[6]"))}) {
    CHECK(lost.to_text() == "?");
    CHECK_FALSE(same_handle(lost, unknown));
  }
  CHECK_FALSE(unknown.rank());

  const shape_handle loose = c.relax(c.make_shape({six, u, one, one}), c.make_shape({6, v, v, zero}));
  CHECK(same_handle(loose[0], six));
  for (const int axis : {1, 2, 3}) CHECK(is_new(loose[axis], "?"));
  c.merge(v, 9);
  CHECK(loose.to_text() == "[6,?,?,?]");
  CHECK_FALSE(u.value());
}

TEST_CASE_FIXTURE(fixture, "relax keeps only the values and contents that both sides have") {
  const shape_handle pair = shape("[2]");
  const shape_handle constant = c.with_values(pair, {2, 3});
  CHECK(same_handle(c.relax(constant, c.with_values(pair, {2, 3})), constant));
  CHECK_FALSE(c.values(c.relax(constant, c.with_values(pair, {2, 4}))));
  CHECK_FALSE(c.values(c.relax(constant, pair)));

  const shape_handle resource = c.with_contents(pair, {shape("[2,3]")});
  CHECK(c.contents(c.relax(resource, c.with_contents(shape("[3]"), {shape("[2,4]")})))->to_text() == "[2,?]");
  CHECK(same_handle(c.relax(resource, resource), resource));
  CHECK_FALSE(c.contents(c.relax(resource, pair)));
}

// ---- Slicing and editing

TEST_CASE_FIXTURE(fixture, "subshape") {
  const shape_handle s = c.make_shape({zero, one, six, u});
  CHECK(same_handle(c.subshape(s, 0), s));
  CHECK(same_handle(c.subshape(s, 0, 9), s));
  CHECK_FALSE(same_handle(c.subshape(s, -4), s));
  CHECK(holds(c.subshape(s, -4), s.dims()));
  CHECK(holds(c.subshape(s, 1, -1), {one, six}));
  CHECK(holds(c.subshape(s, 2, 9), {six, u}));
  CHECK(holds(c.subshape(s, 9), {}));
  CHECK(holds(c.subshape(s, 0, 4, 3), {zero, u}));
  CHECK(holds(c.subshape(s, 1, to_end, INT64_MAX), {one}));
  CHECK(holds(c.subshape(s, 9, 0, -1), {u, six, one}));
  CHECK(holds(c.subshape(s, -1, -1, -1), {}));
  CHECK(holds(c.subshape(s, -1, to_end, -1), {u, six, one, zero}));
  CHECK(holds(c.subshape(shape("[]"), 0, to_end, -1), {}));
  CHECK(fails(c.subshape(s, -5), error_kind::axis));
  CHECK(fails(c.subshape(s, 3, -5, -1), error_kind::axis));
  CHECK(fails(c.subshape(s, 3, 1), error_kind::axis));
  CHECK(fails(c.subshape(s, 1, 3, -1), error_kind::axis));
  CHECK(fails(c.subshape(s, 0, 2, 0), error_kind::axis));

  const shape_handle unknown = shape("?");
  CHECK(same_handle(c.subshape(unknown, 0), unknown));
  for (const int end : {0, 2}) {
    CHECK_FALSE(c.subshape(unknown, 0, end).rank());
    CHECK_FALSE(same_handle(c.subshape(unknown, 0, end), unknown));
  }
}

TEST_CASE_FIXTURE(fixture, "concatenate and replace_dim") {
  const shape_handle s = c.make_shape({six, u});
  const shape_handle unknown = shape("?");
  CHECK(holds(c.concatenate(s, c.make_shape({one})), {six, u, one}));
  CHECK_FALSE(same_handle(c.concatenate(s, shape("[]")), s));
  CHECK(holds(c.replace_dim(s, -1, v), {six, v}));
  CHECK_FALSE(same_handle(c.replace_dim(s, 0, six), s));
  CHECK(fails(c.replace_dim(s, 2, v), error_kind::axis));
  CHECK(fails(c.replace_dim(s, -3, v), error_kind::axis));
  CHECK(fails(c.concatenate(c.unknown_shape(limits::rank), s), error_kind::limit));
  for (const shape_handle lost : {c.concatenate(s, unknown), c.concatenate(unknown, s), c.replace_dim(unknown, 9, v)}) {
    CHECK_FALSE(lost.rank());
    CHECK_FALSE(same_handle(lost, unknown));
  }
}

// ---- Reading and making

TEST_CASE_FIXTURE(fixture, "reading") {
  const shape_handle s = c.make_shape({six, u});
  const shape_handle unknown = shape("?");
  CHECK(same_handle(s[-1], u));
  CHECK(fails(s[2], error_kind::axis));
  CHECK(fails(s[-3], error_kind::axis));
  CHECK_FALSE(same_handle(unknown[0], unknown[0]));
  CHECK_FALSE(unknown.rank());
  CHECK_FALSE(u.value());
  CHECK(shape("[]").is_fully_known());
  CHECK(shape("[2,0]").is_fully_known());
  CHECK_FALSE(s.is_fully_known());
  CHECK_FALSE(unknown.is_fully_known());
  CHECK(s.to_text() == "[6,?]");
  CHECK(s.snapshot().to_text() == "[6,?]");
  CHECK_FALSE(s.snapshot()[1]);
  CHECK_FALSE(unknown.snapshot().rank());
}

TEST_CASE_FIXTURE(fixture, "an empty or foreign handle is reported") {
  context other;
  CHECK(fails(c.add(other.make_dim(1), 2), error_kind::misuse));
  CHECK(fails(c.with_rank(other.parse_shape("[2]"), 1), error_kind::misuse));
  CHECK(fails(c.with_rank(shape_handle(), 1), error_kind::misuse));
  CHECK_THROWS_AS(shape_handle().rank(), shape_error);
}

TEST_CASE_FIXTURE(fixture, "making") {
  CHECK(same_handle(c.make_dim(six), six));
  CHECK(is_new(c.make_dim(6), "6"));
  CHECK(is_new(c.unknown_dim(), "?"));
  CHECK_FALSE(same_handle(c.make_shape({}), c.make_shape({})));
  CHECK_FALSE(same_handle(c.unknown_shape(), c.unknown_shape()));
  CHECK(holds(c.make_shape({six, u}), {six, u}));
  CHECK(fails(c.make_shape({-1}), error_kind::lower_bound));

  const shape_handle matrix = c.unknown_shape(2);
  CHECK_FALSE(same_handle(matrix[0], matrix[1]));
  CHECK(c.unknown_shape(0).to_text() == "[]");
  CHECK(fails(c.unknown_shape(-1), error_kind::rank));

  const std::optional<int> partial[] = {2, std::nullopt};
  CHECK(c.make_shape(any_shape(partial)).to_text() == "[2,?]");
  CHECK(c.make_shape(any_shape()).to_text() == "?");
  CHECK(c.make_shape(any_shape::scalar()).to_text() == "[]");
  CHECK(fails(c.make_shape(any_shape{2, -1}), error_kind::lower_bound));
}

TEST_CASE_FIXTURE(fixture, "shapes from constant inputs") {
  CHECK_FALSE(c.values(shape("[2]")));
  CHECK(fails(c.with_values(shape("[2]"), {1, 2, 3}), error_kind::size));
  CHECK(c.shape_from_values(c.with_values(shape("[3]"), {2, -1, 0})).to_text() == "[2,?,0]");
  CHECK(holds(c.shape_from_values(c.with_values(shape("?"), {six, u})), {six, u}));
  CHECK(c.shape_from_values(shape("[2]")).to_text() == "[?,?]");
  CHECK(c.shape_from_values(shape("[?]")).to_text() == "?");
  CHECK(c.shape_from_values(shape("?")).to_text() == "?");
  CHECK(fails(c.shape_from_values(c.with_values(shape("[1]"), {-2})), error_kind::lower_bound));
  CHECK(fails(c.shape_from_values(shape("[]")), error_kind::rank));
  CHECK(fails(c.shape_from_values(shape("f32[2]")), error_kind::element_type));
  CHECK(fails(c.shape_from_values(c.make_shape({huge})), error_kind::limit));

  CHECK(c.shape_from_values_or_scalar(c.with_values(shape("[1]"), {4})).to_text() == "[4]");
  CHECK(c.shape_from_values_or_scalar(c.with_values(shape("[]"), {-1})).to_text() == "?");
  CHECK(c.shape_from_values_or_scalar(c.with_values(shape("[]"), {u})).to_text() == "?");
  CHECK(c.shape_from_values_or_scalar(shape("[]")).to_text() == "?");
  CHECK(fails(c.shape_from_values_or_scalar(c.with_values(shape("[]"), {2})), error_kind::size));
  CHECK(fails(c.shape_from_values_or_scalar(shape("[1,1]")), error_kind::rank));
}

TEST_CASE_FIXTURE(fixture, "sizes and axes from constant inputs") {
  const auto scalar = [&](int value) { return c.with_values(shape("[]"), {value}); };
  CHECK(is_new(c.dim_from_value(shape("[]")), "?"));
  CHECK(is_new(c.dim_from_value(scalar(6)), "6"));
  CHECK(fails(c.dim_from_value(scalar(-1)), error_kind::lower_bound));

  const shape_handle cube = c.unknown_shape(3);
  CHECK(c.axis_from_value(scalar(-3), cube).value() == 0);
  CHECK(c.axis_from_value(scalar(2), cube).value() == 2);
  CHECK(fails(c.axis_from_value(scalar(3), cube), error_kind::axis));
  CHECK(fails(c.axis_from_value(scalar(-4), cube), error_kind::axis));
  CHECK_FALSE(c.axis_from_value(shape("[]"), cube).value());
  CHECK_FALSE(c.axis_from_value(scalar(-1), shape("?")).value());
  CHECK(c.axis_from_value(scalar(5), shape("?")).value() == 5);

  const shape_handle pair = c.with_values(shape("[2]"), {7, -8});
  CHECK(c.value_of(scalar(-5)).value() == -5);
  CHECK(c.value_of(pair, 1).value() == -8);
  CHECK(is_new(c.value_of(shape("[?]"), 1), "?"));
  CHECK(fails(c.value_of(pair), error_kind::rank));
  CHECK(fails(c.value_of(pair, -1), error_kind::axis));
  CHECK(fails(c.value_of(pair, 2), error_kind::lower_bound));
}

// ---- The context

TEST_CASE_FIXTURE(fixture, "resources") {
  const shape_handle bare = shape("[]");
  const auto holding = [&](std::string_view notation) { return c.with_contents(bare, {shape(notation)}); };
  const auto held = [&](shape_handle resource) { return c.contents(resource).value().to_text(); };
  const shape_handle resource = holding("f32[2,?]");
  CHECK_FALSE(c.contents(bare));

  CHECK(same_handle(c.merge_contents(resource, bare), resource));
  CHECK(same_handle(c.merge_contents(resource, holding("[2,?]")), resource));
  CHECK(held(c.merge_contents(bare, resource)) == "f32[2,?]");
  CHECK(fails(c.merge_contents(resource, holding("[3,3]")), error_kind::size));
  CHECK(fails(c.merge_contents(resource, holding("i32[2,3]")), error_kind::element_type));
  CHECK(fails(c.merge_contents(resource, c.with_contents(bare, {bare, bare})), error_kind::structure));
  CHECK(held(c.merge_contents(resource, holding("[?,3]"))) == "f32[2,3]");

  CHECK(same_handle(c.relax_contents(resource, holding("[2,3]")), resource));
  CHECK(held(c.relax_contents(resource, holding("[4,3]"))) == "f32[?,3]");
  CHECK_FALSE(c.contents(c.relax_contents(resource, bare)));
  CHECK(fails(c.relax_contents(resource, holding("i32[2,3]")), error_kind::element_type));
}

TEST_CASE("inputs and outputs are checked") {
  registry rules;
  const auto kind = [&](std::string_view signature, void (*function)(context&), std::string_view inputs) {
    return infer(*rules.add(signature, function), inputs).error().kind;
  };
  CHECK(kind("a(x, y) -> z", [](context& c) { c.set_output(0, c.input(0)); }, "[2]") == error_kind::input_count);
  CHECK(kind("b(x) -> z", [](context&) {}, "[2]") == error_kind::output_unset);
  CHECK(kind("c(x) -> z", [](context& c) { c.set_output(0, c.input(1)); }, "[2]") == error_kind::misuse);
  CHECK(kind("d(x) -> z", [](context& c) { c.set_output(1, c.input(0)); }, "[2]") == error_kind::misuse);

  const registered_rule copies = *rules.add("copies(x) -> y...", [](context& c) {
    for (int i = 0; i < 3; ++i) c.set_output(i, c.input("x"));
  });
  context c;
  const shape_handle constant = c.with_values(c.parse_shape("[]"), {4});
  const shape_list outputs = *c.apply(copies, {constant});
  REQUIRE(outputs.size() == 3);
  CHECK(same_handle(outputs[2], constant));
  CHECK(c.value_of(outputs[2]).value() == 4);
}
