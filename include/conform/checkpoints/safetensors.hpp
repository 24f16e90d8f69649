#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "conform/checkpoints/safetensors/file.hpp"
#include "conform/checkpoints/safetensors/layout.hpp"

// Needs nlohmann-json.
namespace conform {

struct safetensors_header {
  std::vector<checkpoint_tensor> tensors;
  // What would stop a loader although names and shapes can be read: offsets that disagree with a shape or leave a gap,
  // or an index that disagrees with its shards.
  std::vector<diagnostic> problems;
};

namespace detail {

class safetensors_reader {
 public:
  result<safetensors_header> read(const std::filesystem::path& path) && {
    const result<weight_map> index = read_file(path);
    if (!index) return index.error();
    if (const result<void> status = read_shards(path, *index); !status) return status.error();
    return std::move(out_);
  }

 private:
  using weight_map = decltype(safetensors_json::weight_map);

  static diagnostic in_file(const std::filesystem::path& path, diagnostic error) {
    error.node = shown_name(path.string());
    return error;
  }
  static diagnostic in_file(const std::filesystem::path& path, error_kind kind, const auto&... pieces) {
    return in_file(path, {.kind = kind, .note = text::of(pieces...)});
  }

  // Adds the tensors of a header, or gives the weight map of an index.
  result<weight_map> read_file(const std::filesystem::path& path) {
    const result<header_text> header = header_reader::read(path);
    if (!header) return in_file(path, header.error());
    result<safetensors_json> json = safetensors_events::parse(header->json, !header->data_size);
    if (!json) return in_file(path, json.error());
    if (json->is_index) return std::move(json->weight_map);
    if (header->data_size) {
      const result<std::vector<diagnostic>> problems = check_layout(json->entries, *header->data_size);
      if (!problems) return in_file(path, problems.error());
      for (const diagnostic& problem : *problems) out_.problems.push_back(in_file(path, problem));
    }
    for (const safetensors_entry& entry : json->entries) out_.tensors.push_back({entry.name, shape_of_entry(entry)});
    return weight_map();
  }

  // Only the text of a shard's name is held to the folder: download caches are made of links that lead out of it.
  result<void> read_shards(const std::filesystem::path& index, const weight_map& map) {
    std::map<std::filesystem::path, std::set<std::string>> shards;
    for (const auto& [tensor, file] : map) {
      const std::filesystem::path shard = std::filesystem::path(file).lexically_normal();
      if (shard.empty() || shard.has_root_path() || *shard.begin() == ".." || file.find('\0') != std::string::npos) {
        return in_file(index, error_kind::structure, "the shard of ", shown_name(tensor), " is ", shown_name(file),
                       ", which is not a file inside the folder of the index");
      }
      shards[shard].insert(tensor);
    }
    if (const result<void> status = require_all(index, shards); !status) return status;
    for (auto& [shard, listed] : shards) {
      const std::filesystem::path path = index.parent_path() / shard;
      const std::size_t first = out_.tensors.size();
      const result<weight_map> nested = read_file(path);
      if (!nested) return nested.error();
      if (!nested->empty()) return in_file(path, error_kind::structure, "this shard is itself an index");
      const auto disagree = [&](const std::string& tensor, const char* how) {
        out_.problems.push_back(in_file(path, error_kind::structure, shown_name(tensor), how));
      };
      for (std::size_t i = first; i < out_.tensors.size(); ++i) {
        const std::string& name = out_.tensors[i].name;
        if (listed.erase(name) == 0) disagree(name, " is in this shard, but the index does not say so");
      }
      for (const std::string& name : listed) disagree(name, " is not in this shard, but the index says so");
    }
    return {};
  }

  static result<void> require_all(const std::filesystem::path& index, const auto& shards) {
    constexpr int most_named = 8;
    text names;
    int missing = 0;
    for (const auto& [shard, listed] : shards) {
      std::error_code unreadable;  // which reading it reports
      if (exists(index.parent_path() / shard, unreadable) || unreadable) continue;
      if (++missing <= most_named) names.append(missing > 1 ? ", " : "", shown_name(shard.string()));
    }
    if (missing == 0) return {};
    return in_file(index, error_kind::structure, missing, " of ", counted(std::ssize(shards), "shard"),
                   missing == 1 ? " is" : " are", " missing: ", names, missing > most_named ? " and so on" : "");
  }

  safetensors_header out_;
};

}  // namespace detail

// Reads the names and shapes in a safetensors file, in every shard of an index, or in a header saved as JSON.
// Never reads tensor data.
inline result<safetensors_header> read_safetensors(const std::filesystem::path& path) {
  return detail::safetensors_reader().read(path);
}

}  // namespace conform
