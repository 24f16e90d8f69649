#pragma once

#include <cstdint>
#include <string_view>

#include "conform/support/small_vector.hpp"
#include "conform/support/text.hpp"

namespace CONFORM_NAMESPACE::detail {

// Identifies an interned piece of an expression. Equal structures have equal ids.
// `no_form` is the result of overflow or of growth past a limit, and every operation passes it on.
using form = int;
inline constexpr form no_form = 0;

// What an entry's words hold. The first five kinds are atoms, listed in their canonical order.
enum class form_kind : unsigned char {
  name,       // its characters
  unknown,    // the number that its owner gave it
  floor,      // numerator, divisor
  max,        // two or more polynomials
  group,      // a polynomial that divides; it has negative exponents only
  monomial,   // (atom, exponent)...
  polynomial  // denominator, (monomial, coefficient)...
};

// Stores the pieces of expressions, once each, and orders them by structure alone, so that a normal form
// does not depend on what was built before it.
class interner {
 public:
  struct entry {
    form_kind kind;
    bool has_name;
    bool has_unknown;
    int first;
    int count;
    int weight;  // nodes in the tree, which bounds the cost of any walk over it
    int depth;
    unsigned hash;
    int link;  // for the owner's use
  };

  constexpr interner() {
    entries_.push_back({form_kind::polynomial, false, false, 0, 0, 0, 0, 0, -1});  // no_form
    entry_at_ = entries_.data();
  }
  interner(const interner&) = delete;
  interner& operator=(const interner&) = delete;
  constexpr ~interner() = default;

  constexpr const entry& operator[](form f) const { return entry_at_[f]; }
  constexpr form_kind kind(form f) const { return entry_at_[f].kind; }
  constexpr std::int64_t word(form f, int i) const { return word_at_[entry_at_[f].first + i]; }
  constexpr form child(form f, int i) const { return static_cast<form>(word_at_[entry_at_[f].first + i]); }
  constexpr bool is_symbol(form atom) const { return entry_at_[atom].kind <= form_kind::unknown; }
  constexpr void set_link(form f, int link) { entries_[f].link = link; }

  // Counts interning, so that searches can be given the same budget at both stages.
  constexpr std::int64_t work() const { return work_; }

  constexpr form name_atom(std::string_view name) {
    small_vector<std::int64_t, 32> chars;
    for (const char c : name) chars.push_back(c);
    return intern(form_kind::name, chars.begin(), chars.size());
  }
  constexpr form unknown_atom(std::int64_t number) { return intern(form_kind::unknown, &number, 1); }

  constexpr text name_of(form atom) const {
    small_vector<char, 128> name;
    for (int i = 0; i < entry_at_[atom].count; ++i) name.push_back(static_cast<char>(word(atom, i)));
    return std::string_view(name.data(), static_cast<std::size_t>(name.size()));
  }

  // Adds the distinct atoms of `f`, inner ones first.
  constexpr void collect_atoms(form f, small_vector<form, 8>& atoms) const {
    const entry& e = entry_at_[f];
    if (!e.has_name && !e.has_unknown) return;
    const bool is_atom = e.kind < form_kind::monomial;
    if (is_atom && atoms.contains(f)) return;
    for (int i = first_child(e.kind, e.count); i < e.count; i += stride(e.kind)) collect_atoms(child(f, i), atoms);
    if (is_atom) atoms.push_back(f);
  }

  // Adds the distinct names and unknowns of `f`.
  constexpr void collect_symbols(form f, small_vector<form, 8>& symbols) const {
    small_vector<form, 8> atoms;
    collect_atoms(f, atoms);
    for (const form atom : atoms) {
      if (is_symbol(atom) && !symbols.contains(atom)) symbols.push_back(atom);
    }
  }

  constexpr bool mentions(form f, form atom) const {
    small_vector<form, 8> atoms;
    collect_atoms(f, atoms);
    return atoms.contains(atom);
  }

  // Whether `a` comes before `b`, both being atoms, monomials or polynomials.
  // Monomials are in graded order, highest degree first, which long division needs.
  constexpr bool before(form a, form b) const {
    if (a == b) return false;
    const entry& x = entry_at_[a];
    const entry& y = entry_at_[b];
    if (x.kind != y.kind) return x.kind < y.kind;
    if (const std::int64_t lead = x.kind == form_kind::monomial ? degree(x) - degree(y) : 0; lead != 0) return lead > 0;
    const int children = first_child(x.kind, x.count);
    for (int i = 0; i < x.count && i < y.count; ++i) {
      if (word(a, i) == word(b, i)) continue;
      if (i >= children && (i - children) % stride(x.kind) == 0) return before(child(a, i), child(b, i));
      return (word(a, i) < word(b, i)) != (x.kind == form_kind::monomial);
    }
    return (x.count < y.count) != (x.kind == form_kind::polynomial);
  }

 protected:
  // The tables, read without a call, which is what costs time in constant evaluation.
  const entry* entry_at_ = nullptr;
  const std::int64_t* word_at_ = nullptr;

  static constexpr int max_weight = 1024;
  static constexpr int max_depth = 48;

  // `words` must not point into this interner.
  constexpr form intern(form_kind kind, const std::int64_t* words, int count) {
    ++work_;
    auto hash = static_cast<std::uint64_t>(kind);
    for (int i = 0; i < count; ++i) hash = (hash + static_cast<std::uint64_t>(words[i]) + 1) * 0x9e3779b97f4a7c15U;
    entry made{kind,
               kind == form_kind::name,
               kind == form_kind::unknown,
               words_.size(),
               count,
               1,
               1,
               static_cast<unsigned>(hash >> 33U),
               -1};
    if (2 * entries_.size() >= table_.size()) rehash();
    int slot = slot_of(made.hash);
    for (const form* table = table_.data(); table[slot] != no_form; slot = slot_of(static_cast<unsigned>(slot) + 1)) {
      if (matches(table[slot], made, words)) return table[slot];
    }
    for (int i = first_child(kind, count); i < count; i += stride(kind)) {
      if (words[i] == no_form) return no_form;
      const entry& inner = entries_[static_cast<form>(words[i])];
      made.has_name = made.has_name || inner.has_name;
      made.has_unknown = made.has_unknown || inner.has_unknown;
      made.weight += inner.weight;
      if (inner.depth >= made.depth) made.depth = inner.depth + 1;
    }
    if (made.weight > max_weight || made.depth > max_depth) return no_form;
    words_.append(words, count);
    const form added = table_[slot] = entries_.push_back(made);
    entry_at_ = entries_.data();
    word_at_ = words_.data();
    return added;
  }

 private:
  static constexpr int first_child(form_kind kind, int count) {
    return kind <= form_kind::unknown ? count : static_cast<int>(kind == form_kind::polynomial);
  }
  static constexpr int stride(form_kind kind) { return kind >= form_kind::monomial ? 2 : 1; }

  constexpr std::int64_t degree(const entry& monomial) const {
    std::int64_t sum = 0;
    for (int i = 1; i < monomial.count; i += 2) sum += word_at_[monomial.first + i];
    return sum;
  }

  constexpr int slot_of(unsigned hash) const { return static_cast<int>(hash) & (table_.size() - 1); }

  constexpr bool matches(form f, const entry& sought, const std::int64_t* words) const {
    const entry& e = entry_at_[f];
    if (e.hash != sought.hash || e.kind != sought.kind || e.count != sought.count) return false;
    for (int i = 0; i < e.count; ++i) {
      if (word_at_[e.first + i] != words[i]) return false;
    }
    return true;
  }

  constexpr void rehash() {
    const int size = table_.empty() ? 32 : 4 * table_.size();
    table_.truncate(0);
    table_.resize(size, no_form);
    for (form f = 1; f < entries_.size(); ++f) {
      int slot = slot_of(entry_at_[f].hash);
      while (table_[slot] != no_form) slot = (slot + 1) % size;
      table_[slot] = f;
    }
  }

  small_vector<entry, 64> entries_;
  small_vector<std::int64_t, 160> words_;
  small_vector<form, 160> table_;
  std::int64_t work_ = 0;
};

}  // namespace CONFORM_NAMESPACE::detail
