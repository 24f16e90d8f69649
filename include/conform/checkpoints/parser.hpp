#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "conform/checkpoints/tables.hpp"
#include "conform/checkpoints/tensor.hpp"
#include "conform/diagnostics/result.hpp"

// (model.|)layers.{i}.bias?: [4*H] buffer if a and b    # a tensor
// Q = heads*head_dim                                    # an equation
namespace conform::detail {

class schema_parser {
 public:
  static constexpr int most_spellings = 64;  // of one name
  static constexpr int most_indices = 8;     // in one name
  static constexpr int index_digits = 18;

  result<schema_tables> read(std::string_view source) && {
    for (int number = 1; !source.empty(); ++number) {
      const std::size_t end = std::min(source.find_first_of("\r\n"), source.size());
      const std::string_view line = source.substr(0, end);
      source.remove_prefix(std::min(source.size(), end + (source.substr(end).starts_with("\r\n") ? 2 : 1)));
      if (const result<void> status = read_line(line.substr(0, line.find('#')), number); !status) return status.error();
    }
    if (out_.lines.empty()) return diagnostic{.kind = error_kind::syntax, .note = "the schema names no tensor"};
    return std::move(out_);
  }

  // Names are taken as they are. Element types are dropped, since a loader converts them.
  result<schema_tables> read(const std::vector<checkpoint_tensor>& parameters) && {
    for (const auto& [name, shape] : parameters) {
      const text notation = shape.with_element(element_type::unspecified).to_text();
      const text role = text::of("the shape of ", shown_name(name));
      scanner in(notation, role);
      schema_line line;
      read_shape(in, line);
      if (in.failed()) return in.error();
      if (const auto earlier = out_.plain.find(name); earlier != out_.plain.end()) {
        if (out_.lines[out_.spellings[earlier->second[0]].line].axes == line.axes) continue;
        return diagnostic{.kind = error_kind::structure, .note = text::of(shown_name(name), " is given two shapes")};
      }
      add(std::move(line), {{0, {name}, {}}});
    }
    return std::move(out_);
  }

 private:
  using spellings = std::vector<schema_spelling>;

  static result<void> status_of(const scanner& in) {
    if (in.failed()) return in.error();
    return {};
  }

  result<void> read_line(std::string_view source, int number) {
    const text role = text::of("line ", number, " of the schema");
    const scanner whole(source, role);
    if (whole.failed() || whole.done()) return status_of(whole);
    // A shape holds no colon, but a name may.
    const std::size_t colon = source.rfind(':');
    const bool is_equation = source.find_first_of(":[") == std::string_view::npos;
    const std::size_t split = std::min(is_equation ? source.find('=') : colon, source.size());
    scanner left = whole.part(whole.position(), static_cast<int>(split));
    scanner right = whole.part(static_cast<int>(std::min(split + 1, source.size())), static_cast<int>(source.size()));
    if (is_equation && split < source.size()) {
      const std::size_t first = read_side(left);
      add_equation(first, read_side(right));
    } else {
      read_tensor(left, right, split < source.size());
    }
    return status_of(left.failed() ? left : right);
  }

  std::size_t read_side(scanner& in) {
    shape_parser parser(in);
    const size_syntax size = parser.sizes[parser.size()];
    in.expect_end("an operator");
    return formula(parser, size);
  }

  void read_tensor(scanner& name, scanner& rest, bool has_colon) {
    schema_line line;
    const int start = name.position();
    spellings names = read_name(name, line);
    if (name.position() == start) name.fail("the name of a tensor");
    line.optional = name.accept('?');
    if (!name.done() || !has_colon) name.fail("a colon");
    read_shape(rest, line);
    line.is_buffer = rest.accept("buffer");
    for (bool more = rest.accept("if"); more; more = rest.accept("and")) {
      line.options.push_back(read_variable(rest, schema_variable::option));
    }
    rest.expect_end(line.options.empty() ? "buffer, if or the end of the line" : "and or the end of the line");
    for (const schema_spelling& s : names) {
      std::string key;
      for (const std::string& piece : s.pieces) key.append(piece).push_back('\n');
      if (!taken_.insert(key).second) name.fail_at(start, "a name that no earlier line has");
      if (!indices_stand_apart(s)) name.fail_at(start, "a name with no digit or index right beside an index");
    }
    if (!name.failed() && !rest.failed()) add(std::move(line), std::move(names));
  }

  spellings read_name(scanner& in, schema_line& line) {
    spellings names{{0, {""}, {}}};
    while (true) {
      const std::string_view piece = literal(in);
      for (schema_spelling& s : names) s.pieces.back().append(piece);
      if (in.accept('{')) {
        const int start = in.position();
        const std::size_t index = read_variable(in, schema_variable::count);
        if (std::ranges::count(line.indices, index) > 0) in.fail_at(start, "an index that this name lacks so far");
        if (line.indices.size() == most_indices) in.exceed("a name", most_indices, "indices");
        in.expect('}', "}");
        line.indices.push_back(index);
        for (schema_spelling& s : names) s.pieces.emplace_back();
      } else if (in.accept('(')) {
        names = read_choice(in, names);
      } else {
        return names;
      }
    }
  }

  // Choices that are written alike are one choice.
  spellings read_choice(scanner& in, const spellings& names) {
    std::vector<std::string_view> sides;
    std::string key;
    do {
      key.append(sides.emplace_back(literal(in))).push_back('|');
      if (sides.size() * names.size() > most_spellings) in.exceed("a name", most_spellings, "spellings");
    } while (in.accept('|'));
    if (sides.size() == 1) in.fail("| as in (model.|)");
    in.expect(')', "| or )");
    const auto [entry, is_new] = choice_named_.try_emplace(key, out_.choices.size());
    if (is_new) out_.choices.push_back(sides.size());
    spellings longer;
    for (const schema_spelling& s : names) {
      for (std::size_t side = 0; side < sides.size(); ++side) {
        longer.emplace_back(s).pieces.back().append(sides[side]);
        longer.back().picks.push_back({entry->second, side});
      }
    }
    return longer;
  }

  static std::string_view literal(scanner& in) {
    const auto belongs = [](char c) {
      return static_cast<unsigned char>(c) > ' ' && std::string_view("{}()|?").find(c) == std::string_view::npos;
    };
    int length = 0;
    while (belongs(in.peek(length)) && (in.peek(length) != '\xC2' || in.peek(length + 1) != '\xA0')) ++length;
    const std::string_view piece = in.slice(in.position(), in.position() + length);
    in.advance(length);
    return piece;
  }

  static bool indices_stand_apart(const schema_spelling& s) {
    for (std::size_t i = 1; i < s.pieces.size(); ++i) {
      const std::string& before = s.pieces[i - 1];
      if ((before.empty() ? i > 1 : is_digit(before.back())) || is_digit(s.pieces[i][0])) return false;
    }
    return true;
  }

  void read_shape(scanner& in, schema_line& line) {
    if (in.peek() == '-') in.fail("a shape such as [F, D]");
    shape_parser parser(in);
    const shape_syntax shape = parser.shape();
    if (in.failed()) return;
    line.element = shape.element;
    line.ranked = shape.kind == shape_syntax::ranked;
    for (const size_syntax& size : parser.sizes) line.axes.push_back(formula(parser, size));
  }

  std::size_t read_variable(scanner& in, schema_variable::role_type role) {
    const int start = in.position();
    const std::string_view name = in.name();
    if (name.empty()) in.fail(role == schema_variable::count ? "the name of an index" : "the name of an option");
    const std::size_t v = variable(name);
    const schema_variable::role_type before = std::exchange(out_.variables[v].role, role);
    if (before != role && before != schema_variable::size)
      in.fail_at(start, "a name that is an index or an option, not both");
    return v;
  }

  std::size_t variable(std::string_view name) {
    const auto [entry, is_new] = out_.variable_named.try_emplace(std::string(name), out_.variables.size());
    if (is_new) out_.variables.push_back({entry->first});
    return entry->second;
  }

  // `D=768` is the formula D and an equation.
  std::size_t formula(const shape_parser& parser, const size_syntax& size) {
    schema_formula tokens(parser.tokens.begin() + size.first, parser.tokens.begin() + size.end);
    for (size_token& token : tokens) {
      if (token.kind == token_kind::name) token.value = static_cast<int64_t>(variable(parser.name_of(token)));
    }
    const std::size_t index = intern(std::move(tokens));
    if (size.pinned >= 0) add_equation(index, intern({{token_kind::number, {}, 0, 0, size.pinned}}));
    return index;
  }

  std::size_t intern(schema_formula tokens) {
    text key;
    for (const size_token& t : tokens) key.append(static_cast<int>(t.kind), static_cast<int>(t.op), ':', t.value, ' ');
    const auto [entry, is_new] = formula_named_.try_emplace(std::string(key), out_.formulas.size());
    if (is_new) out_.formulas.push_back(std::move(tokens));
    return entry->second;
  }

  void add_equation(std::size_t left, std::size_t right) {
    if (equations_.insert(std::string(text::of(left, '=', right))).second) out_.equations.push_back({left, right});
  }

  void add(schema_line line, spellings names) {
    const name_indices zeros(static_cast<int>(line.indices.size()), 0);
    for (schema_spelling& s : names) {
      const std::string name = s.with(zeros);
      (zeros.empty() ? out_.plain[name] : out_.indexed[name_skeleton(name)]).push_back(out_.spellings.size());
      out_.longest_name = std::max(out_.longest_name, name.size() + line.indices.size() * index_digits);
      s.line = out_.lines.size();
      out_.spellings.push_back(std::move(s));
    }
    out_.lines.push_back(std::move(line));
  }

  schema_tables out_;
  std::unordered_map<std::string, std::size_t> choice_named_;
  std::unordered_map<std::string, std::size_t> formula_named_;
  std::unordered_set<std::string> equations_;
  std::unordered_set<std::string> taken_;
};

}  // namespace conform::detail
