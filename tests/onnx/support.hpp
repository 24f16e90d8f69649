#pragma once

#include <conform/onnx.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <string>

#include "onnx/writer.hpp"

namespace test {

inline conform::result<conform::onnx_model> model_of(const std::string& source,
                                                     const conform::onnx_options& options = {}) {
  return conform::parse_onnx(onnx_writer::write(source), options);
}

inline conform::onnx_model export_named(const std::string& name) {
  return *conform::read_onnx(CONFORM_TEST_DATA "/onnx/" + name + ".onnx");
}

// The message, or `ok`.
template <class T>
std::string verdict(const conform::result<T>& outcome) {
  return outcome ? "ok" : outcome.error().message().c_str();
}

// `f32[B,3] i64[] where B >= 1; a warning`, or the error.
inline std::string summary(const conform::result<conform::onnx_model>& model) {
  if (!model) return verdict(model);
  conform::text all;
  for (const conform::onnx_tensor& output : model->outputs())
    all.append(all.empty() ? "" : " ", output.shape.to_text());
  for (const conform::onnx_requirement& needed : model->requirements()) {
    all.append(all.contains(" where ") ? ", " : " where ", needed.relation, needed.proviso.empty() ? "" : " ",
               needed.proviso);
  }
  for (const conform::diagnostic& warning : model->warnings()) all.append("; ", warning.message());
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

}  // namespace test
