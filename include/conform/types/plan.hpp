#pragma once

#include "conform/engine/plan.hpp"
#include "conform/types/descriptor.hpp"

namespace CONFORM_NAMESPACE::detail {

struct planner {
  static constexpr plan make(const call_site& site) {
    lowered_call call(site, nullptr, true);
    index_list outputs;
    for (const shape_handle shape : call.outputs) outputs.push_back(call.e.take(shape));
    return plan_builder::of_call(call.e, call.arguments, call.outputs.count_is_known ? &outputs : nullptr);
  }
};

}  // namespace CONFORM_NAMESPACE::detail
