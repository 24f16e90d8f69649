#pragma once

#include <string_view>

#include "conform/inference/context.hpp"

namespace conform {

// What defines a rule:
//
//   struct topk {
//     static constexpr std::string_view signature = "topk(x: E?) -> values: E?, indices";
//     static constexpr void infer(context& c, const topk_options& o);  // or (context&), or none
//   };
//
// One that has options but no function names them: `using options = topk_options;`.
template <class Definition>
concept rule_definition = requires {
  { Definition::signature } -> std::convertible_to<std::string_view>;
};

namespace detail {

struct no_options {
  constexpr void declare(attributes&) {}
};

template <class Options>
Options options_in(void (*)(context&, const Options&));
no_options options_in(void (*)(context&));

template <class Definition>
concept has_function = requires { Definition::infer; };

template <class Definition>
struct options_for {
  using type = no_options;
};
template <class Definition>
  requires(!has_function<Definition> && requires { typename Definition::options; })
struct options_for<Definition> {
  using type = typename Definition::options;
};
template <has_function Definition>
struct options_for<Definition> {
  using type = decltype(options_in(+Definition::infer));
};

template <class Options>
struct rule_with_options : erased_rule {
  Options options;
};

template <class Options>
constexpr bool bind_options(Options& options, std::string_view given, context& c, size_arguments sizes) {
  if (!std::same_as<Options, no_options> || !given.empty() || !sizes.empty()) {
    attributes::bind(options, access::engine_of(c), given, sizes);
  }
  return !c.failed();
}

template <class Definition, class Options>
struct definition_body : rule_body {
  Options options;

  static constexpr void call(const rule_body& self, context& c) {
    if constexpr (requires(const Options& o) { Definition::infer(c, o); }) {
      Definition::infer(c, static_cast<const definition_body&>(self).options);
    } else if constexpr (has_function<Definition>) {
      Definition::infer(c);
    }
  }
};

template <class Definition, class Options>
constexpr void run_definition(const erased_rule& rule, std::string_view given, context& c, size_arguments sizes) {
  using body_type = definition_body<Definition, Options>;
  body_type body{{&body_type::call}, static_cast<const rule_with_options<Options>&>(rule).options};
  if (bind_options(body.options, given, c, sizes)) access::run_signature(c, has_function<Definition> ? &body : nullptr);
}

template <class Options>
constexpr small_vector<attribute_info> list_attributes() {
  return attributes::list(Options{});
}

template <class Definition, class Options>
constexpr rule_with_options<Options> erase(const Options& options, std::string_view attributes) {
  return {{&signature_of<Definition>, &run_definition<Definition, Options>, &list_attributes<Options>, attributes},
          options};
}

}  // namespace detail
}  // namespace conform
