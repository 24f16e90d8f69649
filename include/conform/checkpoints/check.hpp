#pragma once

#include <concepts>
#include <vector>

#include "conform/checkpoints/config.hpp"
#include "conform/checkpoints/identifier.hpp"
#include "conform/checkpoints/report.hpp"
#include "conform/checkpoints/schema.hpp"

// `Config` is a parameter only so that a third argument in braces is always the given sizes.
namespace CONFORM_NAMESPACE {

// Solves the sizes of `schema` from the shapes of `tensors`, and reports every tensor that is missing, unexpected or
// misshapen. `config` and `given` fix sizes, counts and options that are known from elsewhere; `given` wins.
template <named_shape_range Range, std::same_as<checkpoint_config> Config>
checkpoint_report check_checkpoint(const checkpoint_schema& schema, const Range& tensors, const Config& config,
                                   const std::vector<checkpoint_size>& given = {}) {
  const detail::tensor_inventory all(tensors);
  const detail::matched_names names(tables_in(schema), all);
  return detail::checkpoint_checker(names, given, config).report(schema.family());
}

template <named_shape_range Range>
checkpoint_report check_checkpoint(const checkpoint_schema& schema, const Range& tensors,
                                   const std::vector<checkpoint_size>& given = {}) {
  return check_checkpoint(schema, tensors, checkpoint_config(), given);
}

// Checks against the one of `candidates` that is for this configuration and knows the most names. An error if the
// checkpoint is of another family.
template <named_shape_range Range, std::same_as<checkpoint_config> Config>
result<checkpoint_report> identify_checkpoint(const std::vector<checkpoint_schema>& candidates, const Range& tensors,
                                              const Config& config, const std::vector<checkpoint_size>& given = {}) {
  const detail::tensor_inventory all(tensors);
  return detail::checkpoint_identifier(candidates, all, given, config).identify();
}

template <named_shape_range Range>
result<checkpoint_report> identify_checkpoint(const std::vector<checkpoint_schema>& candidates, const Range& tensors,
                                              const std::vector<checkpoint_size>& given = {}) {
  return identify_checkpoint(candidates, tensors, checkpoint_config(), given);
}

}  // namespace CONFORM_NAMESPACE
