#pragma once

#include <vector>

#include "conform/checkpoints/checker.hpp"
#include "conform/checkpoints/report.hpp"
#include "conform/checkpoints/schema.hpp"

namespace conform {
namespace detail {

inline checkpoint_report check_inventory(const checkpoint_schema& schema, const tensor_inventory& tensors,
                                         const std::vector<checkpoint_size>& given) {
  checkpoint_report report = checkpoint_checker(tables_in(schema), tensors).check(given);
  suggest_options(tables_in(schema), tensors, given, report);
  report.family = schema.family();
  return report;
}

}  // namespace detail

// Solves the sizes of `schema` from the shapes of `tensors`, and reports every tensor that is missing, unexpected or
// misshapen. `given` fixes sizes, counts and options that are known from elsewhere.
template <named_shape_range Range>
checkpoint_report check_checkpoint(const checkpoint_schema& schema, const Range& tensors,
                                   const std::vector<checkpoint_size>& given = {}) {
  return detail::check_inventory(schema, detail::tensor_inventory(tensors), given);
}

// Checks against whichever of `candidates` knows the most names. An error if its tensors and the checkpoint's have
// less than half of either in common.
template <named_shape_range Range>
result<checkpoint_report> identify_checkpoint(const std::vector<checkpoint_schema>& candidates, const Range& tensors,
                                              const std::vector<checkpoint_size>& given = {}) {
  const detail::tensor_inventory all(tensors);
  if (all.size() == 0) return diagnostic{.kind = error_kind::structure, .note = "the checkpoint holds no tensors"};
  const checkpoint_schema* best = nullptr;
  std::size_t most = 0;
  text families;
  for (const checkpoint_schema& schema : candidates) {
    const detail::schema_tables& tables = tables_in(schema);
    const detail::name_matcher names(tables, all, detail::schema_values(tables.variables.size()));
    if (!schema.family().empty()) families.append(families.empty() ? "the schemas are " : ", ", schema.family());
    if (names.matched() <= most) continue;
    best = &schema;
    most = names.matched();
    if (most == all.size()) break;
  }
  if (best != nullptr) {
    checkpoint_report report = detail::check_inventory(*best, all, given);
    const auto missing = std::ranges::count(report.problems, checkpoint_fault::missing, &checkpoint_problem::fault);
    if (2 * most >= all.size() || most >= static_cast<std::size_t>(missing)) return report;
  }
  return diagnostic{.kind = error_kind::structure,
                    .note = text::of("no schema has tensor names such as ", detail::shown_name(all[0].name)),
                    .hint = families};
}

}  // namespace conform
