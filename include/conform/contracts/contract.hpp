#pragma once

#include "conform/types/rule.hpp"

#include <cstdint>
#include <string_view>

// The one rule behind every contract, whether its expected shape is a pattern, a value or another tensor.
namespace CONFORM_NAMESPACE::detail {

// What an expected shape cannot say by itself.
struct contract_terms {
  std::string_view pattern{};  // read by the rule if it is given no expected shape
  int pack_at = -1;            // how many expected axes stand before `...`
  std::string_view pack_name{};
  std::uint64_t growing = 0;  // a bit for each axis that may be larger than expected
  bool wants_integer = false;
  bool has_conditions = false;
  bool compares_element = true;
  bool is_terse = false;     // a diagnostic has no title, and does not repeat the expected shape
  std::string_view title{};  // starts a diagnostic in place of "wrong shape for"

  constexpr void declare(attributes&) {}
};

constexpr shape_syntax read_whole_pattern(scanner& in, shape_parser& parser) {
  const shape_syntax pattern = parser.pattern();
  parser.conditions();
  in.expect_end();
  return pattern;
}

// The axes of `terms.pattern` as an unchecked shape. The rest of what it says goes into `terms`.
constexpr int read_pattern(engine& e, contract_terms& terms) {
  scanner in(terms.pattern, "the contract");
  shape_parser parser(in);
  const shape_syntax pattern = read_whole_pattern(in, parser);
  terms.pack_at = pattern.pack_at;
  terms.pack_name = pattern.pack_name;
  terms.wants_integer = pattern.element_word == "int";
  terms.has_conditions = !parser.relations.empty();
  if (!scanned(e, in) || pattern.kind == shape_syntax::unranked) return e.unknown_shape(-1, pattern.element);
  small_vector<int, 8> dims;
  for (const size_syntax& size : parser.sizes) dims.push_back(lower_size(e, parser, size));
  for (const size_token& token : parser.tokens) {
    if (terms.has_conditions && token.kind == token_kind::name) e.named(parser.name_of(token));  // for a scope to see
  }
  return add_unchecked_shape(e, dims, pattern.element);
}

// States the conditions of a pattern, once its names are bound. A name that is an axis stands for that axis of
// `tensor`.
constexpr void require_conditions(context& c, const contract_terms& terms, shape_handle tensor) {
  engine& e = access::engine_of(c);
  scanner in(terms.pattern, {});
  shape_parser parser(in);
  const shape_syntax pattern = read_whole_pattern(in, parser);
  const auto name_in = [&](const size_syntax& size) {
    return size.end - size.first == 1 ? parser.name_of(parser.tokens[size.first]) : "";
  };
  const auto evaluate = [&](const size_syntax& size) {
    for (int i = 0; i < pattern.count && !name_in(size).empty(); ++i) {
      if (name_in(parser.sizes[i]) == name_in(size))
        return e.take(tensor[pattern.pack_at >= 0 && i >= pattern.pack_at ? i - pattern.count : i]);
    }
    return operand{lower_size(e, parser, size), -1};
  };
  // The names are the pattern's own, so an equation between them is for their values to decide.
  const auto equate = [&](operand a, operand b) {
    const bool promised = std::exchange(e.names_are_promises, false);
    if (!e.is_known(e.root(a.dim))) std::swap(a, b);
    const bool solves = e.is_known(e.root(a.dim)) && !e.is_known(e.root(b.dim)) && !e.has_unknown(e.root(b.dim));
    // A plain number, since two names that hold equal values are otherwise a mistake.
    if (e.is_known(e.root(b.dim))) b.dim = e.operate(size_op::add, b, {e.constant(0), -1});
    e.require(solves ? relation::pinned : relation::equal, a, b);
    e.names_are_promises = promised;
  };
  small_vector<std::string_view> given;
  const auto for_each_name = [&](const size_syntax& size, const auto& visit) {
    for (int i = size.first; i < size.end; ++i) {
      if (parser.tokens[i].kind == token_kind::name) visit(parser.name_of(parser.tokens[i]));
    }
  };
  const auto give = [&](std::string_view name) { given.push_back(name); };
  const auto need = [&](std::string_view name) {
    if (given.contains(name) || e.is_known(e.root(e.named(name)))) return;
    c.fail(error_kind::unknown_size, "nothing gives a value to the ", name, " of the where clause");
  };
  for (const size_syntax& size : parser.sizes) for_each_name(size, give);
  for (const bool equations : {true, false}) {
    for (const relation_syntax& r : parser.relations) {
      if ((r.kind == comparator::equal) != equations) continue;
      for (const size_syntax& side : {r.left, r.right})
        equations ? for_each_name(side, give) : for_each_name(side, need);
      require_relation(e, parser.tokens.data(), r, evaluate, equate);
      if (r.is_bound && !c.failed()) assume_bound(e, lower_size(e, parser, r.left), parser.tokens[r.right.first].value);
    }
  }
}

struct contract : builtin<contract> {
  static constexpr std::string_view signature = "contract(expected?, tensor) -> refined";

  static constexpr void infer(context& c, const contract_terms& given) {
    contract_terms terms = given;
    engine& e = access::engine_of(c);
    shape_handle expected = c.input(0);
    if (!expected) {
      expected = e.shape(read_pattern(e, terms));
      admit(e, e.take(expected), -1);
    }
    const shape_handle tensor = c.input(1);
    element_type element = tensor.element();
    if (terms.wants_integer) c.require_integer_element(tensor);
    if (terms.compares_element) c.require_element(tensor, expected.element());
    if (terms.compares_element && element == element_type::unspecified) element = expected.element();
    const shape_handle refined = expected.rank() ? refine(c, expected, tensor, terms) : tensor;
    if (terms.has_conditions && !c.failed() && tensor.rank()) require_conditions(c, terms, tensor);
    c.set_output(0, c.with_element(refined, element));
  }

 private:
  static constexpr shape_handle refine(context& c, shape_handle expected, shape_handle tensor,
                                       const contract_terms& terms) {
    const dim_list wanted = expected.dims();
    tensor = terms.pack_at < 0 ? c.with_rank(tensor, wanted.size()) : c.with_rank_at_least(tensor, wanted.size());
    if (c.failed() || !tensor.rank()) return tensor;
    engine& e = access::engine_of(c);
    dim_list dims = tensor.dims();
    for (int turn = 0; turn <= 2; ++turn) {
      for (int i = 0; i < wanted.size(); ++i) {
        if (solving_order(e, e.take(wanted[i]).dim) != turn) continue;
        const int axis = terms.pack_at >= 0 && i >= terms.pack_at ? i + dims.size() - wanted.size() : i;
        if ((terms.growing >> axis & 1U) != 0) {
          c.require_at_least(dims[axis], wanted[i], "it may grow but never shrink");
        } else {
          dims[axis] = c.bind(wanted[i], dims[axis]);
        }
      }
    }
    return c.make_shape(dims);
  }
};

constexpr text contract_title(const contract_terms& terms, std::string_view name) {
  return either(terms.title.empty(), text::of("wrong shape for ", name), terms.title);
}

// One run of the rule on values, under the tensor's own name so that the engine words its failures for the user.
class contract_run {
 public:
  context c;
  engine& e = access::engine_of(c);
  contract_terms terms;
  int wanted;
  int tensor;
  shape_handle refined;

  // `expected` is null if the terms hold a pattern. It is read before any name has a value, so that 4*H stays a
  // formula.
  constexpr contract_run(const contract_terms& given, const any_shape* expected, const any_shape& actual,
                         std::string_view name)
      : terms(given), expected_(expected), actual_(actual), name_(name), title_(contract_title(given, name)) {
    wanted = expected != nullptr ? lower_shape(e, *expected) : read_pattern(e, terms);
    is_malformed_ = e.failed && expected == nullptr;
    tensor = lower_shape(e, actual);
  }

  constexpr void apply() {
    for (int i = 0; i < 3; ++i) parameters_[i] = signature_.parameters[i];
    parameters_[1].name = name_;
    signature_.parameters = parameters_;
    signature_.name = title_;
    const stored_options<contract_terms> options{{}, terms};
    erased_rule rule = erase<contract>(&options);
    rule.signature = &signature_;
    shape_list outputs;
    access::invoke(c, rule, {wanted, tensor}, {}, outputs);
    refined = outputs[0];
  }

  // Adds both whole shapes, as they were before any name was bound.
  constexpr diagnostic completed(diagnostic error) const {
    if (is_malformed_) return error;
    for (int i = error.origins.size(); i-- > 0;) {
      if (error.origins[i].variable.empty() && error.origins[i].input_index == 0) error.origins.erase(i);
    }
    const bool is_about_tensor = error.input_index == 1 || error.input.empty();
    text expected = without_spaces(terms.pattern);
    if (expected_ != nullptr) expected = expected_->to_text();
    error.input_index = {};
    error.rule = either(!terms.is_terse, title_, {});
    error.shape = either(is_about_tensor, actual_.to_text(), {});
    if (is_about_tensor) error.input = name_;
    if (!terms.is_terse) error.note.append(error.note.empty() ? "" : "; ", "expected ", expected);
    if (!is_about_tensor) error.note.append(error.note.empty() ? "" : "; ", name_, " is ", actual_.to_text());
    if (error.hint.empty() && !error.witness.empty()) error.hint = "use cast if they are meant to be equal";
    return error;
  }

 private:
  const any_shape* expected_;
  const any_shape& actual_;
  std::string_view name_;
  text title_;
  bool is_malformed_;
  parameter parameters_[3]{};
  signature_view signature_ = signature_of<contract>;
};

// What a tensor is called where its caller gave no name.
inline constexpr std::string_view unnamed_tensor = "tensor";

template <shape_like Shape>
constexpr any_shape as_any_shape(const Shape& shape) {
  constexpr element_type element = describe<Shape>::argument.element;
  if constexpr (std::is_base_of_v<any_shape, Shape> && element != element_type::unspecified) {
    return shape.with_element(element);
  } else {
    return shape;
  }
}

// What a shape's type says, with the sizes that it holds at run time left unknown.
constexpr any_shape as_any_shape(const argument_descriptor& type) {
  if (type.kind != argument_kind::shape) return any_shape().with_element(type.element);
  any_shape out = any_shape::scalar(type.element);
  for (int i = 0; i < type.count; ++i) {
    const dim_descriptor& dim = type.dims[i];
    out.push_back(dim.size < 0 ? std::nullopt : std::optional(dim.size),
                  either(dim.size < -1, text::of(dim.symbol, "<=", dim.bound()), dim.symbol));
  }
  return out;
}

// `shape` with no name on the axes whose bits are set.
constexpr any_shape without_names(const any_shape& shape, std::uint64_t axes) {
  if (!shape.rank() || shape.rank() > limits::rank) return shape;
  any_shape out = any_shape::scalar(shape.element());
  for (int i = 0; i < shape.rank(); ++i) out.push_back(shape[i], (axes >> i & 1U) != 0 ? "" : shape.symbol(i));
  return out;
}

}  // namespace CONFORM_NAMESPACE::detail
