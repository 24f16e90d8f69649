#pragma once

#include <conform/onnx.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>

#include "onnx/writer.hpp"

namespace conform::test {

inline result<onnx_model> model_of(const std::string& source, const onnx_options& options = {}) {
  return parse_onnx(onnx_writer::write(source), options);
}

inline onnx_model export_named(const std::string& name) {
  return *read_onnx(CONFORM_TEST_DATA "/onnx/" + name + ".onnx");
}

// The message, or `ok`.
template <class T>
std::string words_for(const result<T>& outcome) {
  return outcome ? "ok" : outcome.error().message().c_str();
}

// `f32[B,3] i64[] where B >= 1; a warning`, or the error.
inline std::string summary(const result<onnx_model>& model) {
  if (!model) return words_for(model);
  text all;
  for (const onnx_tensor& output : model->outputs()) all.append(all.empty() ? "" : " ", output.shape.to_text());
  for (const onnx_requirement& needed : model->requirements()) {
    all.append(all.contains(" where ") ? ", " : " where ", needed.relation, needed.proviso.empty() ? "" : " ",
               needed.proviso);
  }
  for (const diagnostic& warning : model->warnings()) all.append("; ", warning.message());
  return all.c_str();
}

struct onnx_case {
  const char* source;
  const char* expected;
};

inline void check_cases(std::initializer_list<onnx_case> cases) {
  for (const onnx_case& one : cases) {
    INFO(std::string(one.source));
    CHECK(summary(model_of(one.source)) == std::string(one.expected));
  }
}

}  // namespace conform::test
