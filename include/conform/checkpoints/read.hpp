#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "conform/checkpoints/check.hpp"
#include "conform/checkpoints/config_json.hpp"
#include "conform/checkpoints/gguf.hpp"
#include "conform/checkpoints/safetensors.hpp"

// The checker and every reader. Needs nlohmann-json.
namespace CONFORM_NAMESPACE {

// `read_gguf` or `read_safetensors`, by the content of the file.
inline result<checkpoint_header> read_checkpoint(const std::filesystem::path& path) {
  detail::input_file file;
  if (const result<void> status = file.open(path, "weights file or index"); !status) {
    return detail::in_file(path, status.error());
  }
  if (file.bytes(0, 4) == "GGUF") return read_gguf(path);
  result<safetensors_header> header = read_safetensors(path);
  if (!header) return header.error();
  return checkpoint_header{std::move(header->tensors), std::move(header->problems), {}};
}

// `checkpoint_schema::parse` on the text of a file.
inline result<checkpoint_schema> read_checkpoint_schema(const std::filesystem::path& path,
                                                        std::string_view family = {}) {
  const result<std::string> source = detail::read_text(path, "a schema");
  result<checkpoint_schema> schema = source ? checkpoint_schema::parse(*source, family) : source.error();
  if (!schema) return detail::in_file(path, schema.error());
  return schema;
}

}  // namespace CONFORM_NAMESPACE
