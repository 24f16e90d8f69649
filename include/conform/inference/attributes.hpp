#pragma once

#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "conform/engine/lowering.hpp"
#include "conform/inference/attribute_text.hpp"
#include "conform/inference/attribute_values.hpp"
#include "conform/inference/handles.hpp"
#include "conform/support/list_view.hpp"
#include "conform/support/nearest.hpp"

namespace CONFORM_NAMESPACE {

// One attribute of a rule, as a registry lists it.
struct attribute_info {
  std::string_view name;
  std::string_view type;  // as diagnostics say it: `an integer`, `a list of sizes`
  text default_value;     // empty if it has none
  bool required = false;
};

// A size, or a list of them, passed to a rule beside its inputs. They fill its `opt::size` and `opt::sizes`
// options in the order declared; a default-constructed one passes over an option.
class size_argument {
 public:
  constexpr size_argument() = default;
  constexpr size_argument(dim_handle dim) : kind_(one), dims_{dim} {}
  constexpr size_argument(dim_list all) : kind_(list), dims_(std::move(all)) {}
  constexpr size_argument(shape_handle shape) {
    if (!shape) return;
    dims_ = shape.dims();
    kind_ = shape.rank() ? list : unranked;
  }

 private:
  friend class attributes;
  enum kind_type : unsigned char { none, one, list, unranked };

  kind_type kind_ = none;
  dim_list dims_;
};

using size_arguments = list_view<size_argument>;

// What an options struct declares its fields to:
//
//   constexpr void declare(attributes& a) { a.required("k", k); a("axis", axis); }
//
// That one list gives the text form of the options, their diagnostics and their listing.
class attributes {
  // Above its callers, or Clang would not instantiate it in time for constant evaluation.
  constexpr void read_expression(std::string_view name, auto& field) {
    if (field.bound >= 0 || !field.expression.has_value()) return;
    settle(name, field.expression);
    detail::scanner in(field.expression.view(), "the value");
    read(in, field);
    check_read(in, name, detail::attribute_type(field), field.expression.view());
  }

 public:
  template <class Field>
  constexpr void operator()(std::string_view name, Field& field) {
    visit(name, field, false);
  }

  template <class Field>
    requires requires(Field field) { field.has_value(); }
  constexpr void required(std::string_view name, Field& field) {
    visit(name, field, true);
    if (e_ != nullptr && !field.has_value()) refuse_missing(name);
  }

  // An enum whose values are 0, 1, ... in the order of `words`.
  template <class Enum>
    requires std::is_enum_v<Enum>
  constexpr void choice(std::string_view name, Enum& field, std::initializer_list<std::string_view> words) {
    if (key_ != nullptr) {
      key_->push_back(static_cast<std::int64_t>(field));
    } else if (e_ == nullptr) {
      listing_.push_back({name, "a choice", words.begin()[static_cast<int>(field)]});
    } else if (const detail::attribute_entry* entry = find(name)) {
      text all;
      int index = 0;
      for (const std::string_view word : words) {
        if (word == unquoted(*entry)) return void(field = static_cast<Enum>(index));
        all.append(index++ > 0 ? ", " : "one of ", word);
      }
      ill_typed(name, all, unquoted(*entry));
    }
  }

  template <class Options>
  CONFORM_DETAIL_NOINLINE static constexpr small_vector<attribute_info> list(Options options) {
    attributes lister;
    options.declare(lister);
    return std::move(lister.listing_);
  }

  // The sizes that a signature names after its inputs are attributes too, and come first.
  static constexpr small_vector<attribute_info> with_sizes(const detail::signature_view& signature,
                                                           small_vector<attribute_info> declared) {
    for (int i = 0; i < signature.size_count; ++i)
      declared.insert(i, {signature.variables[i], detail::attribute_type(opt::size()), {}, true});
    return declared;
  }

  // Appends numbers that differ if any attribute does.
  template <class Options>
  static constexpr void fingerprint(Options options, detail::plan_key& key) {
    attributes reader;
    reader.key_ = &key;
    options.declare(reader);
  }

  // Overrides `options` from `source`, then from `arguments`, and brings every size into the running rule.
  template <class Options>
  static constexpr void bind(Options& options, detail::engine& e, std::string_view source, size_arguments arguments) {
    attributes binder(e, arguments);
    if (!source.empty()) detail::compiled_once<&attributes::read_entries>::call(binder, source, list(options));
    if (e.failed) return;
    if (binder.signature().size_count > 0) detail::compiled_once<&attributes::bind_sizes>::call(binder);
    options.declare(binder);
    if (binder.next_argument_ < arguments.size()) binder.refuse_arguments();
  }

 private:
  using entry_type = detail::attribute_entry;

  constexpr attributes() = default;
  constexpr attributes(detail::engine& e, size_arguments arguments) : e_(&e), arguments_(arguments) {}

  CONFORM_DETAIL_NOINLINE constexpr void read_entries(std::string_view source,
                                                      const small_vector<attribute_info>& declared) {
    in_ = {source, "the attributes"};
    entries_ = detail::attribute_splitter::split(in_);
    if (detail::scanned(*e_, in_)) check_names(with_sizes(signature(), declared));
  }

  constexpr const detail::signature_view& signature() const { return *e_->frames[e_->frame].signature; }

  // Without the member templates, which Clang would not instantiate in time.
  constexpr void bind_sizes() {
    for (int i = 0; i < signature().size_count; ++i) {
      const std::string_view name = signature().variables[i];
      opt::size size;
      if (const entry_type* entry = find(name)) size = unquoted(*entry);
      settle(name, size);
      if (size.bound < 0) refuse_missing(name);
    }
  }

  constexpr void refuse_missing(std::string_view name) {
    e_->fail(error_kind::missing_attribute, {"attribute ", name, " is required"});
  }

  CONFORM_DETAIL_COLD constexpr void refuse_arguments() {
    e_->fail(error_kind::input_count,
             {"takes ", detail::counted(next_argument_, "size"), " after its inputs but got ", arguments_.size()});
  }

  template <class Field>
  constexpr void visit(std::string_view name, Field& field, bool is_required) {
    if (key_ != nullptr) return detail::append_key(*key_, field);
    if (e_ == nullptr || !entries_.empty()) visit_text(name, field, is_required);
    if (e_ != nullptr) settle(name, field);
  }

  template <class Field>
  CONFORM_DETAIL_NOINLINE constexpr void visit_text(std::string_view name, Field& field, bool is_required) {
    if (e_ == nullptr) {
      listing_.push_back({name, detail::attribute_type(field), detail::attribute_text(field), is_required});
    } else if (const entry_type* entry = find(name)) {
      const bool is_quoted = unquoted(*entry).size() != in_.slice(entry->begin, entry->end).size();
      const int quote = is_quoted && !std::same_as<Field, opt::string> ? 1 : 0;
      detail::scanner in = in_.part(entry->begin + quote, entry->end - quote);
      read(in, field);
      check_read(in, name, detail::attribute_type(field), unquoted(*entry));
    }
  }

  constexpr void check_read(detail::scanner& in, std::string_view name, std::string_view type, std::string_view value) {
    in.expect_end("the end of the value");
    if (!in.failed() || !e_->starts_failure()) return;
    const diagnostic cause = in.error();
    diagnostic out = type_error(name, type, value);
    out.note = cause.note;
    e_->report(cause.kind == error_kind::limit ? cause : out);
  }

  static constexpr diagnostic type_error(std::string_view name, std::string_view type, std::string_view value) {
    return {.kind = error_kind::attribute_type,
            .input = text::of("attribute ", name),
            .expected = type,
            .actual = detail::excerpt(value)};
  }
  constexpr void ill_typed(std::string_view name, std::string_view type, std::string_view value) {
    if (e_->starts_failure()) e_->report(type_error(name, type, value));
  }

  // Python's None leaves the default.
  constexpr const entry_type* find(std::string_view name) const {
    for (const entry_type& entry : entries_) {
      if (entry.name == name) return in_.slice(entry.begin, entry.end) == "None" ? nullptr : &entry;
    }
    return nullptr;
  }

  constexpr std::string_view unquoted(const entry_type& entry) const {
    return detail::without_quotes(in_.slice(entry.begin, entry.end));
  }

  constexpr void check_names(const small_vector<attribute_info>& declared) {
    bool takes_any = false;
    small_vector<std::string_view> names;
    for (const attribute_info& info : declared) {
      takes_any = takes_any || info.type == detail::open_ended;
      if (info.type != detail::open_ended) names.push_back(info.name);
    }
    for (int i = 0; i < entries_.size(); ++i) {
      const entry_type entry = entries_[i];
      if (names.contains(entry.name)) continue;
      if (takes_any) {
        others_.push_back(entry);
        entries_.erase(i--);
      } else if (e_->starts_failure()) {
        e_->report(unknown_attribute(entry.name, names));
      }
    }
  }

  static constexpr diagnostic unknown_attribute(std::string_view name, const small_vector<std::string_view>& names) {
    diagnostic out{.kind = error_kind::unknown_attribute, .note = text::of("unknown attribute ", name)};
    out.hint = detail::did_you_mean(name, names);
    if (out.hint.empty()) {
      out.hint = names.empty() ? "it has no attributes" : "it has ";
      for (int i = 0; i < names.size(); ++i) out.hint.append(i > 0 ? ", " : "", names[i]);
    }
    return out;
  }

  // ---- Reading a value from text

  static constexpr void read(detail::scanner& in, auto& field) { detail::read_attribute(in, field); }
  constexpr void read(detail::scanner& in, opt::size& field) { field.bound = read_size(in); }
  constexpr void read(detail::scanner& in, opt::sizes& field) {
    small_vector<int, 8> dims;
    detail::read_list(in, [&] { dims.push_back(read_size(in)); });
    keep(dims, field);
  }
  static constexpr void read(detail::scanner&, opt::named_sizes&) {}

  constexpr int read_size(detail::scanner& in) {
    const int dim = detail::read_size(*e_, in);
    detail::check_label(*e_, {dim, -1});
    return dim;
  }

  // ---- Finishing a field, wherever its value came from

  static constexpr void settle(std::string_view, const auto&) {}

  constexpr void settle(std::string_view name, opt::integers& field) {
    if (field.count <= opt::integers::capacity) return;
    e_->fail(error_kind::limit, {"attribute ", name, " may have at most ", opt::integers::capacity, " items"});
    field.count = 0;
  }

  constexpr void settle(std::string_view name, opt::string& field) {
    if (field.length <= limits::attribute_length) return;
    e_->fail(error_kind::limit, {"attribute ", name, " may have at most ", limits::attribute_length, " characters"});
  }

  constexpr void settle(std::string_view name, opt::size& field) {
    if (const size_argument* given = next_argument(name, size_argument::one, detail::attribute_type(field))) {
      field.bound = e_->take(given->dims_[0]).dim;
    }
    if (field.bound < 0 && field.number.has_value()) field.bound = e_->constant(*field.number);
    read_expression(name, field);
    if (field.bound >= 0) e_->add_variable(name, {field.bound, -1});
  }

  constexpr void settle(std::string_view name, opt::sizes& field) {
    small_vector<int, 8> dims;
    settle(name, field.numbers);
    if (const size_argument* given = next_argument(name, size_argument::list, detail::attribute_type(field))) {
      for (const dim_handle dim : given->dims_) dims.push_back(e_->take(dim).dim);
      keep(dims, field);
    } else if (field.bound < 0 && field.numbers.has_value()) {
      for (const std::int64_t number : field.numbers) dims.push_back(e_->constant(number));
      keep(dims, field);
    }
    read_expression(name, field);
  }

  constexpr void settle(std::string_view name, opt::named_sizes& field) {
    settle(name, field.list);
    field.bound = e_->variables.size();
    detail::scanner own(field.list.view(), "the attributes");
    const small_vector<entry_type> entries = detail::attribute_splitter::split(own);
    if (detail::scanned(*e_, own)) bind_named(own, entries);
    bind_named(in_, others_);
    while (next_argument_ < arguments_.size()) {
      const size_argument* given = next_argument(name, size_argument::one, "a named dimension");
      const int dim = given != nullptr ? e_->take(given->dims_[0]).dim : e_->unknown();
      const detail::form label = e_->dims[dim].label;
      if (e_->pool.sole_atom(label) == detail::no_form) return ill_typed(name, "a named dimension", e_->print_dim(dim));
      e_->add_variable(e_->pool.name_of(e_->pool.sole_atom(label)), {dim, -1});
    }
    field.bound_count = e_->variables.size() - field.bound;
  }

  constexpr void bind_named(const detail::scanner& source, const small_vector<entry_type>& entries) {
    for (const entry_type& entry : entries) {
      detail::scanner in = source.part(entry.begin, entry.end);
      e_->add_variable(entry.name, {read_size(in), -1});
      check_read(in, entry.name, "a size", source.slice(entry.begin, entry.end));
    }
  }

  constexpr void keep(const small_vector<int, 8>& dims, opt::sizes& field) {
    field.bound = e_->axes.size();
    field.bound_count = dims.size();
    e_->axes.append(dims.begin(), dims.size());
  }

  constexpr const size_argument* next_argument(std::string_view name, size_argument::kind_type kind,
                                               std::string_view type) {
    if (next_argument_ == arguments_.size()) return nullptr;
    const size_argument& given = arguments_[next_argument_++];
    if (given.kind_ == kind) return &given;
    if (given.kind_ == size_argument::unranked && kind == size_argument::list) {
      e_->fail(error_kind::unknown_size, {"attribute ", name, " was given a shape of unknown rank"});
    } else if (given.kind_ != size_argument::none) {
      ill_typed(name, type, given.kind_ == size_argument::one ? "one size" : "a shape");
    }
    return nullptr;
  }

  detail::engine* e_ = nullptr;  // null while listing
  detail::plan_key* key_ = nullptr;
  detail::scanner in_;
  size_arguments arguments_;
  int next_argument_ = 0;
  small_vector<entry_type> entries_;
  small_vector<entry_type> others_;
  small_vector<attribute_info> listing_;
};

}  // namespace CONFORM_NAMESPACE
