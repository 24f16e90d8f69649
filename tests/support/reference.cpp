#include <conform/rules.hpp>

#include "support/corpus.hpp"
#include "support/reference.hpp"

namespace test {

const conform::registry& rules() { return conform::default_registry(); }

answer reference(std::string_view op, std::string_view attributes, std::string_view inputs) {
  const auto outputs = conform::infer(op, attributes, inputs);
  if (!outputs) return {false, std::string(outputs.error().message())};
  return {true, to_string(*outputs)};
}

}  // namespace test
