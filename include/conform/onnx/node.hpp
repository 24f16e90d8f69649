#pragma once

#include <span>

#include "conform/onnx/value.hpp"

namespace CONFORM_NAMESPACE::detail::onnx {

inline const attribute* find_attribute(std::span<const attribute> all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &attribute::name);
  return found == all.end() ? nullptr : &*found;
}

// One node, as the rule of its operator sees it.
class node {
 public:
  open_context& c;
  requirements& known;
  const node_record& record;
  std::span<const attribute> attributes;
  int64_t opset;
  bool is_cautious;  // nothing may be assumed of a dynamic size, not even that it is no 1 that broadcasts
  small_vector<value> inputs{};
  small_vector<value> results{};
  const char* assumption = nullptr;  // why the node's requirement is needed, if the model could run without it

  bool pads_x = false;  // the x of the rule that it calls is its input with padding

  // ---- Attributes

  const attribute* find(std::string_view name) const { return find_attribute(attributes, name); }
  bool has(std::string_view name) const { return find(name) != nullptr; }

  // A writer may leave out a value that is 0.
  int64_t integer(std::string_view name, int64_t fallback) const {
    const attribute* const a = find(name);
    if (a == nullptr) return fallback;
    return a->whole.empty() ? 0 : a->whole[0];
  }
  int64_t integer(std::string_view name) { return require_attribute(name), integer(name, 0); }
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback ? 1 : 0) != 0; }
  integers list(std::string_view name) const { return has(name) ? find(name)->whole : integers(); }
  std::string_view string(std::string_view name, std::string_view fallback = {}) const {
    return has(name) ? find(name)->string : fallback;
  }
  element_type type(std::string_view name, element_type fallback) const {
    return integer(name, 0) == 0 ? fallback : element_from_code(integer(name, 0));
  }

  void require_attribute(std::string_view name) {
    if (!has(name)) c.fail(error_kind::missing_attribute, "the attribute ", name, " is required");
  }

  int64_t positive(std::string_view name) {
    const int64_t number = integer(name);
    c.require_at_least(c.let(name, number), 1);
    return (std::max)(number, int64_t{1});
  }

  // The index of its value among `words`, of which the first is the default.
  int choice(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string_view word = string(name, *words.begin());
    const auto* const found = std::ranges::find(words, word);
    if (found != words.end()) return static_cast<int>(found - words.begin());
    text all;
    for (const std::string_view allowed : words) all.append(all.empty() ? "" : ", ", allowed);
    c.fail(error_kind::attribute_value, name, " must be one of ", all, " but is ", excerpt(word));
    return 0;
  }

  // ---- Inputs and outputs, while the rule runs

  bool given(int i) const { return i < inputs.size() && inputs[i].shape; }
  shape_handle in(int i) const { return given(i) ? c.input(i) : shape_handle(); }
  int rank(int i) const { return in(i).rank().value_or(0); }

  shape_list all_in() const {
    shape_list all;
    for (int i = 0; i < inputs.size(); ++i) all.push_back(in(i));
    return all;
  }

  void out(int i, shape_handle shape) {
    if (i < results.size()) results[i].shape = shape;
  }
  void out(int i, shape_handle shape, element_type element) { out(i, c.with_element(shape, element)); }
  void out(int i, const dim_list& dims, element_type element = {}) { out(i, c.make_shape(dims, element)); }

  void require_input(int i, std::string_view name) {
    if (!given(i)) c.fail(error_kind::input_count, name, " is required but is absent");
  }

  // Exporters give a scalar as [] or as [1].
  void require_scalar(int i) {
    if (!given(i)) return;
    for (const dim_handle size : in(i).dims()) c.merge(1, size, "it is a single value");
  }

  dim_handle dim(formula f) { return c.dim_of(f, f.is_symbolic() && !known.proves(f)); }
  dim_list dims(const formulas& all) {
    dim_list made;
    for (const formula f : all) made.push_back(dim(f));
    return made;
  }

  // ---- The values of inputs

  tensor_view view(const value& v) const { return {c.formulas_of(v.shape), v.shape.element(), v.known.get()}; }
  tensor_view view(int i) const { return view(inputs[i]); }

  // Empty if not even their number is known.
  std::optional<scalars> elements(int i) const {
    if (!given(i) || !inputs[i].shape.rank()) return std::nullopt;
    if (inputs[i].known && inputs[i].known->elements) return inputs[i].known->elements;
    const std::optional<int> count = listable_count(c.formulas_of(inputs[i].shape));
    return count ? std::optional(scalars(*count, {})) : std::nullopt;
  }

  // The integers of an input, or of the attribute that held them in earlier opsets.
  std::optional<formulas> values(int i, std::string_view attribute_name = {}) const {
    formulas all;
    if (!given(i)) {
      for (const int64_t item : list(attribute_name)) all.push_back(item);
      return all;
    }
    const std::optional<scalars> listed = elements(i);
    if (!listed) return std::nullopt;
    for (const scalar& item : *listed) {
      const formula whole = calculator(known).cast(item, inputs[i].shape.element(), element_type::i64).whole;
      all.push_back(known.simplify(whole));
    }
    return all;
  }

  // The same, if they are all numbers.
  std::optional<integers> numbers(int i, std::string_view attribute_name = {}) const {
    const std::optional<formulas> all = values(i, attribute_name);
    if (!all || !std::ranges::all_of(*all, &formula::is_number)) return std::nullopt;
    integers plain;
    for (const formula f : *all) plain.push_back(f.number());
    return plain;
  }

  formula single(int i) const {
    const std::optional<formulas> all = values(i);
    return all && all->size() == 1 ? (*all)[0] : formula();
  }

  // The `count` integers of an input, or unknowns.
  formulas exactly(int count, int i, std::string_view name) {
    if (given(i)) c.expect(in(i), {count});
    const std::optional<formulas> all = values(i, name);
    if (all && all->size() != count)
      c.fail(error_kind::attribute_value, name, " must have ", counted(count, "item"), " but has ", all->size());
    return all && all->size() == count ? *all : formulas(count, {});
  }

  // ---- Axes

  // Counted from the start, among the axes of `shape` and `extra` more. Empty after failing.
  std::optional<integers> axes(shape_handle shape, const integers& listed, int extra = 0) {
    if (listed.size() > limits::rank) c.unknown_shape(listed.size());  // fails, as too high a rank
    integers found;
    for (const int64_t axis : listed) {
      const std::optional<int> index = c.axis_index(shape, axis, extra);
      if (index && found.contains(*index)) c.fail(error_kind::axis, "axes names axis ", *index, " twice");
      if (!index || c.failed()) return std::nullopt;
      found.push_back(*index);
    }
    return found;
  }

  // Those in input `i` or the attribute `axes`, and by default all. Empty if they are not known.
  std::optional<integers> axes_or_all(shape_handle shape, int i) {
    std::optional<integers> listed = numbers(i, "axes");
    if (listed && !given(i) && !has("axes")) listed = first_axes(shape.rank().value_or(0));
    return listed ? axes(shape, *listed) : std::nullopt;
  }

  static integers first_axes(int count) {
    integers all;
    for (int i = 0; i < count; ++i) all.push_back(i);
    return all;
  }

  // ---- Broadcasting. A dynamic size is taken not to be a 1 that stretches, unless it never exceeds 1.

  dim_handle broadcast(dim_handle a, dim_handle b) {
    const formula x = c.formula_of(a);
    const formula y = c.formula_of(b);
    if (y.is(1) || x.is(y)) return a;
    if (x.is(1)) return b;
    if (x.is_number() && y.is_number()) return c.broadcast(a, b);
    if (is_taken_as_one(b, a)) return is_taken_as_one(a, a), a;
    if (is_taken_as_one(a, b)) return b;
    if (x.is_number() || y.is_number()) return x.is_number() ? c.broadcast_to(b, a) : c.broadcast_to(a, b);
    if (known.is_hidden(x) || known.is_hidden(y)) {
      if (is_cautious || (known.is_hidden(x) && known.is_hidden(y))) return c.unknown_dim();
      return known.is_hidden(x) ? b : a;
    }
    c.broadcast_to(b, a);
    return is_cautious ? (c.max)(a, b) : a;
  }

  dim_list broadcast(dim_list a, const dim_list& b) {
    while (a.size() < b.size()) a.insert(0, b[b.size() - a.size() - 1]);
    for (int i = 1; i <= b.size(); ++i) a[a.size() - i] = broadcast(a[a.size() - i], b[b.size() - i]);
    return a;
  }

  // `shape`, unless it is absent, must stretch to `target`.
  void stretch(shape_handle shape, const dim_list& target) {
    if (!shape || !shape.rank()) return;
    const dim_list own = c.with_rank_between(shape, 0, target.size(), "it may stretch but never enlarge").dims();
    for (int i = 1; i <= own.size(); ++i) {
      const dim_handle wanted = target[target.size() - i];
      if (!is_taken_as_one(own[own.size() - i], wanted)) c.broadcast_to(own[own.size() - i], wanted);
    }
  }

  // ---- The values of outputs, once the rule has run

  formulas result_dims(int i = 0) const { return c.formulas_of(results[i].shape); }
  element_type result_element() const { return results[0].shape.element(); }

  // Lists `element_at(index)` as the elements of an output. False if they are too many.
  bool list_result(const auto& element_at, int i = 0) {
    const formulas sizes = result_dims(i);
    const std::optional<int> count = listable_count(sizes);
    if (!count || !results[i].shape.rank()) return false;
    scalars all;
    all.reserve(*count);
    for_each_index(sizes, [&](const integers& index) { all.push_back(element_at(index)); });
    results[i].known = std::make_shared<contents>(contents{.elements = std::move(all)});
    return true;
  }

  void set_result(const ramp& r) {
    const auto element_at = [&](const integers& index) {
      return calculator(known).cast({r.at(index)}, element_type::i64, result_element());
    };
    if (!list_result(element_at) && (holds_indices() || has_reals(result_element())))
      results[0].known = std::make_shared<contents>(contents{.slope = r});
  }

  void set_result(const small_vector<extent>& extents) {
    if (holds_indices()) results[0].known = std::make_shared<contents>(contents{.extents = extents});
  }

  void keep_extent(const tensor_view& of) {
    if (const std::optional<extent> all = of.bounds()) set_result({*all});
  }

 private:
  bool holds_indices() const { return result_element() == element_type::i64 || result_element() == element_type::i32; }

  // A size is 1 if it is always below the other, or if it never exceeds 1, as the min(seq,1) of x[:, -1:].
  bool is_taken_as_one(dim_handle size, dim_handle other) {
    constexpr int64_t large = 4096;
    const formula f = c.formula_of(size);
    if (!f.is_symbolic()) return false;
    if (!known.proves(f - 2) && known.proves(c.formula_of(other) - f - 1))
      return c.merge(1, size, "it broadcasts"), true;
    if (is_cautious || f.at(large) != 1 || !known.proves(1 - f)) return false;
    c.broadcast_to(size, c.make_dim(1));
    return true;
  }
};

// What the rule of an operator may rely on.
enum traits : unsigned {
  plain = 0,
  floats = 1U << 0U,    // its first input must have a floating type
  numbers = 1U << 1U,   // or else any but bool and string
  any_rank = 1U << 2U,  // `infer` also runs if the rank of an input is unknown
  creates = 1U << 3U    // `fold` also runs if no input has known values
};

// A line of the table of operators.
struct operator_rule {
  std::string_view names;  // with a space after each but the last
  std::string_view ports;  // the rest of the signature
  unsigned needs = plain;
  void (*infer)(node&) = nullptr;  // sets the outputs, unless the signature does; one left unset is of unknown rank
  void (*fold)(node&) = nullptr;   // then finds their values
};

inline void same_shape(node& n) { n.out(0, n.in(0)); }

inline dim_list tail(const dim_list& dims, int from) {
  dim_list rest;
  for (int i = from; i < dims.size(); ++i) rest.push_back(dims[i]);
  return rest;
}

inline dim_list head(dim_list dims, int count) {
  dims.truncate(std::clamp(count, 0, dims.size()));
  return dims;
}

inline dim_list operator+(dim_list a, const dim_list& b) {
  a.append(b);
  return a;
}

}  // namespace CONFORM_NAMESPACE::detail::onnx
