#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "conform/checkpoints/tables.hpp"
#include "conform/checkpoints/tensor.hpp"

namespace conform::detail {

// Tensors that have equal shapes refer to the same one.
struct listed_tensor {
  std::string name;
  const any_shape& shape;
};

// Tensors whose names differ only in indices between dots, such as one weight of every layer.
struct tensor_kind {
  std::size_t first;
  std::size_t count;
  bool has_index;
};

// The tensors of a checkpoint in their order, each name once.
class tensor_inventory {
 public:
  template <named_shape_range Range>
  explicit tensor_inventory(const Range& range) {
    if constexpr (requires { std::size(range); }) reserve(static_cast<std::size_t>(std::size(range)));
    each_tensor(range, [&](std::string_view name, const any_shape& shape) { add(name, shape); });
  }
  tensor_inventory(const tensor_inventory&) = delete;
  tensor_inventory& operator=(const tensor_inventory&) = delete;

  std::size_t size() const { return tensors_.size(); }
  const listed_tensor& operator[](std::size_t t) const { return tensors_[t]; }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }

  bool contains(std::string_view name) const { return slots_[place_of(name, hash_of(name))].tensor != vacant; }

  const std::vector<tensor_kind>& kinds() const { return kinds_; }

  // A name for each time that it came again.
  const std::vector<std::string>& duplicates() const { return duplicates_; }

 private:
  // The names are indexed by open addressing, since the nodes of a standard set soon outgrow the processor's cache.
  static constexpr std::uint32_t vacant = UINT32_MAX;
  struct slot {
    std::uint32_t hash = 0;
    std::uint32_t tensor = vacant;
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  }

  // The slot that holds a name, or else the one that would.
  std::size_t place_of(std::string_view name, std::uint32_t hash) const {
    for (std::size_t at = hash % slots_.size();; at = (at + 1) % slots_.size()) {
      const slot& s = slots_[at];
      if (s.tensor == vacant || (s.hash == hash && tensors_[s.tensor].name == name)) return at;
    }
  }

  // Half of the slots stay vacant.
  void reserve(std::size_t count) {
    tensors_.reserve(count);
    for (const slot& s : std::exchange(slots_, std::vector<slot>(2 * count + 1))) {
      if (s.tensor != vacant) slots_[place_of(tensors_[s.tensor].name, s.hash)] = s;
    }
  }

  void add(std::string_view name, const any_shape& shape) {
    if (size() == slots_.size() / 2) reserve(2 * size() + 1);
    const std::uint32_t hash = hash_of(name);
    slot& s = slots_[place_of(name, hash)];
    if (s.tensor != vacant) {
      duplicates_.emplace_back(name);
      return;
    }
    s = {hash, static_cast<std::uint32_t>(size())};
    add_to_kind(name);
    tensors_.push_back({std::string(name), shapes_.try_emplace(std::string(shape.to_text()), shape).first->second});
  }

  void add_to_kind(std::string_view name) {
    std::string key;
    key.reserve(name.size());
    bool has_index = false;
    while (!name.empty()) {
      const std::string_view part = name.substr(0, std::min(name.find('.'), name.size() - 1) + 1);
      std::string_view rest = part;
      const bool is_index = take_index(rest) && (rest.empty() || rest == ".");
      if (is_index) key.push_back('0');
      key.append(is_index ? rest : part);
      has_index = has_index || is_index;
      name.remove_prefix(part.size());
    }
    const auto [entry, is_new] = kind_named_.try_emplace(std::move(key), kinds_.size());
    if (is_new) kinds_.push_back({size(), 0, has_index});
    ++kinds_[entry->second].count;
  }

  std::unordered_map<std::string, std::size_t> kind_named_;
  std::vector<tensor_kind> kinds_;
  std::unordered_map<std::string, any_shape> shapes_;  // by their text
  std::vector<listed_tensor> tensors_;
  std::vector<slot> slots_{slot()};
  std::vector<std::string> duplicates_;
};

}  // namespace conform::detail
