#pragma once

#include <string>

#include "support/reference.hpp"

namespace test {

// What a typed call does, with types that are chosen at run time. It makes the plan that the compiler would make, and
// runs it as the program would.
struct simulated_call {
  // `types` are in the notation, where a shape of unknown rank stands for an `any_shape`. `sizes` are the real shapes.
  simulated_call(const conform::registered_rule& rule, const std::string& types, const std::string& sizes);

  answer compiled;            // the output types, or the compiler's message
  bool lacks_a_size = false;  // the types are accepted, but no argument gives some size of an output
  bool runs_engine = false;   // the compiler has no plan
  answer ran;                 // the outputs as plain numbers, or the message; only if the call compiles
  std::string arguments;      // as they print: [B=32,7]
  bool has_any_shape = false;

  bool compiles() const { return compiled.ok && !lacks_a_size; }
};

// `[32,7]` for `[B=32,7]`.
std::string without_names(const std::string& shapes);

// The compiler says what `infer` says on the text of the types.
void check_compiler_agrees(const conform::registered_rule& rule, const std::string& types, const simulated_call& call);

// What `infer` says on the arguments of the call, in the form of `call.ran`.
answer inferred_for(const conform::registered_rule& rule, const simulated_call& call);

}  // namespace test
