#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "conform/contracts/contract.hpp"

namespace conform::detail {

// Runs contracts on values, and remembers what their names turned out to be and who said so.
// A failure leaves it as it was. Its size depends on the number of names, not of checks.
class ledger {
 public:
  // `expected` is null if the terms hold a pattern. Gives the refined shape.
  constexpr result<any_shape> check(contract_terms terms, const any_shape* expected, const any_shape& actual,
                                    std::string_view name) {
    return compiled_once<&ledger::run_check>::call(*this, terms, expected, actual, name);
  }
  [[gnu::noinline]] constexpr result<any_shape> run_check(contract_terms terms, const any_shape* expected,
                                                          const any_shape& actual, std::string_view name) {
    context c;
    engine& e = access::engine_of(c);
    // Before any name has a value, so that 4*H stays a formula.
    const int wanted = expected != nullptr ? lower_shape(e, *expected) : read_pattern(e, terms);
    if (e.failed && expected == nullptr) return c.status().error();
    const int tensor = lower_shape(e, actual);
    small_vector<entry> seen = recall(e);
    const named_contract rule(terms, name);
    const result<shape_list> refined = c.apply(rule, {e.shape(wanted), e.shape(tensor)});
    const result<void> status = verdict(refined, terms, e.rank(wanted), actual, name);
    if (!status) {
      if (expected != nullptr) return rule.complete(blamed(status.error()), expected->to_text(), actual.to_text());
      return rule.complete(blamed(status.error()), without_spaces(terms.pattern), actual.to_text());
    }
    for (int i = 0; i < e.rank(tensor); ++i) seen.push_back({{}, 0, name, i, e.axis(tensor, i)});
    for (int i = 0; i < e.rank(wanted); ++i) seen.push_back({{}, 0, "expected", i, e.axis(wanted, i)});
    learn(e, seen);
    if (!terms.pack_name.empty() && actual.rank() && find_pack(terms.pack_name) == nullptr) {
      packs_.push_back({terms.pack_name, pack_of(actual, terms, e.rank(wanted)), name});
    }
    return (*refined)[0].snapshot();
  }

  // Says that a name, or an expression in names, has this value.
  constexpr result<void> assume(std::string_view notation, int64_t value, std::string_view source) {
    engine e;
    const int symbol = lower_size(e, notation);
    if (e.dims[symbol].made <= known || e.has_unknown(e.root(symbol))) {
      e.fail(error_kind::misuse, {"only a name or an expression in names can be set, not ", excerpt(notation)});
    }
    small_vector<entry> seen = recall(e);
    const int dim = labelled(e, symbol, value);
    if (e.failed) return *e.failure.get();
    e.require_size({dim, -1});
    check_label(e, {dim, -1});
    if (e.failed) {
      diagnostic error = *e.failure.get();
      error.input = text::of(without_spaces(notation), " from ", source);
      error = blamed(error);
      if (error.formula == without_spaces(notation) && !error.expected.empty()) error.formula = {};
      return error;
    }
    seen.push_back({{}, 0, source, -1, dim});
    learn(e, seen);
    return {};
  }

  // The value of a name or an expression, if what has been learnt determines it.
  constexpr result<std::optional<int64_t>> evaluate(std::string_view notation) const {
    if (const entry* known_size = find(notation)) return std::optional(known_size->value);
    engine e;
    recall(e);
    const int size = e.root(lower_size(e, notation));
    if (e.failed) return *e.failure.get();
    if (e.is_known(size)) return std::optional(e.dims[size].value);
    const form implied = e.by_pins(e.form_of(size));
    return e.pool.is_number(implied) ? std::optional(e.pool.leading(implied)) : std::nullopt;
  }

  // Whether a size that goes by `symbol` is old news, which spares running the rule.
  constexpr bool agrees(std::string_view symbol, int64_t value) const {
    if (symbol.empty()) return value >= 0;
    const entry* known_size = find(symbol);
    return known_size != nullptr && known_size->value == value;
  }

  // `B=32, D=512`
  constexpr text to_text() const {
    text out;
    for (const entry& each : entries_) out.append(out.empty() ? "" : ", ", each.symbol, '=', each.value);
    return out;
  }

 private:
  struct entry {
    text symbol;
    int64_t value = 0;
    text source;
    int axis = -1;
    int dim = -1;  // in the engine that is running
  };

  struct pack {
    text name;
    any_shape axes;
    text source;
  };

  constexpr const entry* find(std::string_view symbol) const {
    for (const entry& each : entries_) {
      if (each.symbol == symbol) return &each;
    }
    return nullptr;
  }

  constexpr const pack* find_pack(std::string_view name) const {
    for (const pack& each : packs_) {
      if (each.name == name) return &each;
    }
    return nullptr;
  }

  constexpr small_vector<entry> recall(engine& e) const {
    small_vector<entry> all = entries_;
    for (entry& each : all) each.dim = labelled(e, lower_size(e, each.symbol), each.value);
    for (const entry& each : all) check_label(e, {each.dim, -1});
    return all;
  }

  // Keeps each name that now has a value, and each expression that may yet give one.
  constexpr void learn(engine& e, const small_vector<entry>& seen) {
    const auto keep = [&](const text& symbol, int dim, const entry& teacher) {
      if (symbol.empty() || !e.is_known(e.root(dim)) || find(symbol) != nullptr) return;
      entries_.push_back({symbol, e.dims[e.root(dim)].value, teacher.source, teacher.axis});
    };
    for (const entry& each : seen) keep(e.symbol(each.dim), each.dim, each);
    for (int name = 0; name < e.dims.size(); ++name) {
      if (e.dims[name].from != source::name) continue;
      for (const entry& each : seen) {
        if (each.dim == e.dims[name].a) keep(e.pool.name_of(e.pool.sole_atom(e.dims[name].made)), name, each);
      }
    }
  }

  // Names the origins that lie before this call.
  constexpr diagnostic blamed(diagnostic error) const {
    for (size_origin& origin : error.origins) {
      if (const entry* earlier = find(origin.variable))
        origin = {origin.variable, origin.value, earlier->source, earlier->axis};
    }
    if (const entry* earlier = find(error.formula); earlier != nullptr && error.actual == text::of(earlier->value)) {
      error.input = earlier->source;
      if (error.expected == error.actual) {
        error.expected = {};
        error.note = text::of("no sizes make ", error.formula, " equal ", error.actual);
      }
      error.axis = earlier->axis < 0 ? std::nullopt : std::optional(earlier->axis);
    } else if (earlier != nullptr && error.origins.empty()) {
      error.origins.push_back({earlier->symbol, text::of(earlier->value), earlier->source, earlier->axis});
    }
    return error;
  }

  static constexpr any_shape pack_of(const any_shape& actual, const contract_terms& terms, int fixed) {
    any_shape axes = any_shape::scalar();
    for (int i = 0; i < actual.rank().value_or(0) - fixed; ++i) axes.push_back(actual[terms.pack_at + i]);
    return axes;
  }

  // The rule's failure, or else a `...batch` that stood for other axes before.
  constexpr result<void> verdict(const result<shape_list>& refined, const contract_terms& terms, int fixed,
                                 const any_shape& actual, std::string_view name) const {
    if (!refined) return refined.error();
    const pack* earlier = find_pack(terms.pack_name);
    if (earlier == nullptr || !earlier->axes.is_fully_known() || !actual.is_fully_known()) return {};
    const any_shape axes = pack_of(actual, terms, fixed);
    if (axes == earlier->axes) return {};
    diagnostic error{.kind = axes.rank() == earlier->axes.rank() ? error_kind::size : error_kind::rank,
                     .input = text::of("...", terms.pack_name, " of ", name),
                     .expected = earlier->axes.to_text(),
                     .actual = axes.to_text()};
    error.origins.push_back({{}, error.expected, earlier->source, -1});
    return error;
  }

  small_vector<entry> entries_;
  small_vector<pack> packs_;
};

}  // namespace conform::detail
