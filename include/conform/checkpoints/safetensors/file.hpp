#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "conform/diagnostics/result.hpp"
#include "conform/notation/scanner.hpp"

// Finds the JSON in a file, or says what the file is instead.
namespace conform::detail {

inline constexpr std::uint64_t safetensors_header_limit = 100'000'000;

struct header_text {
  std::string json;
  std::optional<int64_t> data_size;  // what follows the header; empty for a file that is only JSON
};

inline std::string_view foreign_format(std::string_view start) {
  static constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"version https://git-lfs", "a Git LFS pointer, not the weights; fetch them with git lfs pull"},
      {"/annex/objects/", "a git-annex pointer, not the weights; fetch them with git annex get"},
      {"GGUF", "in the GGUF format, not safetensors"},
      {"PK\x03\x04", "a zip archive, as torch.save and NumPy write, not safetensors"},
      {"\x80\x02", "a Python pickle, not safetensors"},
      {"\x80\x03", "a Python pickle, not safetensors"},
      {"\x80\x04", "a Python pickle, not safetensors"},
      {"\x80\x05", "a Python pickle, not safetensors"},
      {"\x89HDF", "in the HDF5 format, not safetensors"},
      {"\x93NUMPY", "a NumPy array, not safetensors"},
      {"\x1F\x8B", "compressed with gzip; unpack it first"},
      {"\xFF\xFE", "UTF-16 text; save it as UTF-8"},
      {"\xFE\xFF", "UTF-16 text; save it as UTF-8"},
      {"<!", "a web page, not safetensors; the download may have failed"},
      {"<html", "a web page, not safetensors; the download may have failed"},
      {"<?xml", "XML, not safetensors; the download may have failed"}};
  for (const auto& [magic, description] : formats) {
    if (start.starts_with(magic)) return description;
  }
  return {};
}

class header_reader {
 public:
  static result<header_text> read(const std::filesystem::path& path) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) return failure(error_kind::other, "cannot read the file: ", error.message());
    if (is_directory(status))
      return failure(error_kind::other, "this is a folder; name the safetensors file or index in it");
    if (!is_regular_file(status)) return failure(error_kind::other, "this is not a regular file");
    header_reader reader;
    reader.size_ = std::filesystem::file_size(path, error);
    reader.file_.rdbuf()->pubsetbuf(nullptr, 0);  // or it would read ahead, into the data
    reader.file_.open(path, std::ios::binary);
    if (!reader.file_) error.assign(errno, std::generic_category());
    if (error) return failure(error_kind::other, "cannot read the file: ", error.message());
    return reader.find_header();
  }

 private:
  static constexpr std::uint64_t length_bytes = 8;

  static diagnostic failure(error_kind kind, const auto&... pieces) {
    return {.kind = kind, .note = text::of(pieces...)};
  }

  // Fewer bytes where the file ends.
  std::string bytes(std::uint64_t offset, std::uint64_t count) {
    std::string out(count, '\0');
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset)).read(out.data(), static_cast<std::streamsize>(count));
    out.resize(static_cast<std::size_t>(file_.gcount()));
    return out;
  }

  result<header_text> find_header() {
    if (size_ == 0) return failure(error_kind::syntax, "the file is empty");
    const std::string start = bytes(0, length_bytes + 1);
    std::uint64_t length = 0;
    for (std::size_t i = std::min<std::size_t>(start.size(), length_bytes); i-- > 0;) {
      length = length << 8U | static_cast<unsigned char>(start[i]);
    }
    // This comes first, since a length can look like the magic number of another format.
    const bool opens = start.size() == length_bytes || start.back() == '{' || is_space(start.back());
    if (size_ >= length_bytes && opens && length <= safetensors_header_limit) return header_of(length);

    const std::string head = bytes(0, 4096);
    const scanner in(head, "the file");
    const std::string_view format =
        foreign_format(std::string_view(head).substr(static_cast<std::size_t>(in.position())));
    if (!format.empty()) return failure(error_kind::syntax, "the file is ", format);
    const bool is_text = start.find('\0') == std::string::npos;
    if (is_text && (in.peek() == '{' || in.peek() == '[' || in.done())) {
      if (size_ > safetensors_header_limit) return too_long(size_);
      return header_text{bytes(0, size_), std::nullopt};
    }
    if (std::ranges::all_of(start, [](char c) { return (c >= ' ' && c <= '~') || is_space(c); }) &&
        size_ >= length_bytes) {
      return failure(error_kind::syntax, "the file is text, not safetensors or JSON: its first line is ",
                     excerpt(head.substr(0, head.find_first_of("\r\n"))));
    }
    if (size_ < length_bytes) {
      return failure(error_kind::syntax, "the file is truncated: it lacks the 8 bytes that start a safetensors file");
    }
    if (length > safetensors_header_limit && (start.back() == '{' || length <= size_ || size_ == length_bytes)) {
      return too_long(length);
    }
    return failure(error_kind::syntax, "the file is not safetensors or JSON: ",
                   length > safetensors_header_limit ? "its first 8 bytes give a header length over the limit of 100 MB"
                                                     : "no header follows its first 8 bytes");
  }

  result<header_text> header_of(std::uint64_t length) {
    const std::uint64_t rest = size_ - length_bytes;
    if (length > rest) {
      return failure(error_kind::syntax, "the file is truncated: its header takes ", length, " bytes but it has ",
                     rest);
    }
    return header_text{bytes(length_bytes, length), static_cast<int64_t>(rest - length)};
  }

  static diagnostic too_long(std::uint64_t length) {
    return failure(error_kind::limit, "the header takes ", length, " bytes, over the safetensors limit of 100 MB");
  }

  std::ifstream file_;
  std::uint64_t size_ = 0;
};

}  // namespace conform::detail
