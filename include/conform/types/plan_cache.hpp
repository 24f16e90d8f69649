#pragma once

#include "conform/types/diagnose.hpp"

// Typed calls whose ranks or options only the running program knows. It plans each combination once, as the compiler
// would have, and leaves failures and unknown sizes to the engine.
namespace CONFORM_NAMESPACE::detail {

struct cached_plan {
  static constexpr int most_steps = 256;

  const cached_plan* next = nullptr;
  int position = 0;  // in its list, from the oldest
  plan_key key{};
  bool is_usable = false;
  small_vector<step> steps{};
  small_vector<plan::output_shape> outputs{};
  small_vector<step> sizes{};  // of the outputs' axes: a constant, or else register `a`
};

// A list that only grows, so that any number of threads can read it without a lock.
struct plan_cache {
  static constexpr int capacity = 32;

  const cached_plan* first = nullptr;
};

// Where the outputs of a call go: a list, or else the run-time sizes of the typed ones and the others whole.
struct output_places {
  const argument_descriptor* types;
  int count;
  int64_t* sizes;
  any_shape* shapes;
  any_shapes* list;
  bool* is_open = nullptr;  // if given, an unknown size is no failure, and sets it
};

struct plain_sizes {
  // False unless every size is a number of at least 0, without a name.
  static constexpr bool append(const any_shape& shape, small_vector<int64_t, 64>& sizes, plan_key& key) {
    const int rank = shape.axes_.size();
    bool plain = shape.ranked_ && shape.symbols_.empty() && rank <= limits::rank;
    int64_t* out = sizes.extend(rank);
    for (const any_shape::entry& axis : shape.axes_) plain = (*out++ = axis.size) >= 0 && axis.is_known && plain;
    key.push_back(256 * rank + static_cast<int>(shape.element_));
    return plain;
  }
};

CONFORM_DETAIL_COLD inline cached_plan* make_cached_plan(call_site site, call_values values,
                                                         const output_places& places) {
  const small_vector<dim_descriptor> dynamic(limits::rank, {-1, {}});
  small_vector<argument_descriptor> ranked;
  for (int i = 0; i < site.count; ++i) {
    argument_descriptor& type = ranked[ranked.push_back(site.arguments[i])];
    if (type.kind != argument_kind::any_shape) continue;
    const any_shape& shape = **values.shapes++;
    type = {argument_kind::shape, type.element != element_type{} ? type.element : shape.element(),
            shape.rank().value_or(0), dynamic.data()};
  }
  site.arguments = ranked.data();
  const plan made = planner::make(site);
  auto* const out = new cached_plan;
  if (made.refuted || made.runs_engine || made.missing_output >= 0 || made.step_count > cached_plan::most_steps)
    return out;
  out->steps.append(made.steps, made.step_count);
  for (int i = 0; i < made.output_count; ++i) {
    plan::output_shape shape = made.outputs[i];
    const bool is_typed = places.list == nullptr && places.types[i].kind == argument_kind::shape;
    const int first = out->sizes.size();
    for (int axis = 0; axis < shape.rank; ++axis) {
      const plan::output_dim dim = made.dims[shape.first_dim + axis];
      const int held = dim.is_fixed() ? -1 : made.results[shape.first_result++];
      if (!is_typed && dim.length > 0) return out;  // which names an any_shape keeps is for the engine to say
      if (!is_typed || places.types[i].dims[axis].size < 0) out->sizes.push_back({{}, {}, {}, held, 0, dim.size});
    }
    shape.rank = out->sizes.size() - first;
    out->outputs.push_back(shape);
  }
  out->is_usable = true;
  return out;
}

// Null if the cache is full.
inline const cached_plan* find_plan(plan_cache& cache, const plan_key& key, const call_site& site, call_values values,
                                    const output_places& places) {
  const cached_plan* first = CONFORM_DETAIL_LOAD(cache.first);
  for (const cached_plan* each = first; each != nullptr; each = each->next) {
    if (each->key == key) return each;
  }
  if (first != nullptr && first->position + 1 >= plan_cache::capacity) return nullptr;
  cached_plan* const made = make_cached_plan(site, values, places);
  made->key = key;
  do {
    made->next = first;
    made->position = first != nullptr ? first->position + 1 : 0;
  } while (!CONFORM_DETAIL_EXCHANGE(cache.first, first, made));
  return made;
}

// False if the engine has to decide.
inline bool run_cached_plan(plan_cache& cache, plan_key& key, const call_site& site, call_values values,
                            output_places places) {
  small_vector<int64_t, 64> inputs;
  call_values next = values;
  for (int i = 0; i < site.count; ++i) {
    const argument_descriptor& type = site.arguments[i];
    if (type.kind == argument_kind::any_shape && !plain_sizes::append(**next.shapes++, inputs, key)) return false;
    for (int axis = 0; axis < type.count; ++axis) {
      if (type.dims[axis].size < 0) inputs.push_back(*next.sizes++);
    }
  }
  const cached_plan* const found = find_plan(cache, key, site, values, places);
  if (found == nullptr || !found->is_usable) return false;
  int64_t registers[cached_plan::most_steps];
  const program steps{found->steps.data(), found->steps.size()};
  if (steps.run_strictly(inputs.data(), registers) < steps.count) return false;
  const step* size = found->sizes.data();
  for (int i = 0; i < found->outputs.size(); ++i) {
    const plan::output_shape& made = found->outputs[i];
    const step* const end = size + made.rank;
    if (places.list == nullptr && places.types[i].kind == argument_kind::shape) {
      for (; size != end; ++size) *places.sizes++ = size->a < 0 ? size->value : registers[size->a];
      continue;
    }
    any_shape& shape = places.list != nullptr ? (*places.list)[places.list->push_back({})] : *places.shapes++;
    shape = any_shape::scalar(made.element);
    for (; size != end; ++size) shape.push_back(size->a < 0 ? size->value : registers[size->a]);
  }
  return true;
}

// Puts the engine's outputs in their places. A typed shape holds real sizes, so one that is unknown fails.
constexpr outcome place_outputs(any_shapes& outputs, const erased_rule& rule, output_places places,
                                std::source_location where) {
  for (const any_shape& output : outputs) {
    if (places.is_open != nullptr && !output.is_fully_known()) *places.is_open = true;
  }
  if (places.list != nullptr) *places.list = std::move(outputs);
  for (int i = 0; i < places.count; ++i) {
    const argument_descriptor& type = places.types[i];
    if (type.kind == argument_kind::any_shape) *places.shapes++ = std::move(outputs[i]);
    for (int axis = 0; axis < type.count; ++axis) {
      if (type.dims[axis].size >= 0) continue;
      if (!outputs[i][axis] && !rule.gives_variables && places.is_open == nullptr)
        return at(where, unknown_output(*rule.signature, i, axis,
                                        "a typed shape holds real sizes, so use infer on partial shapes"));
      *places.sizes++ = outputs[i][axis].value_or(-1);
    }
  }
  return {};
}

// What a call without a plan of the compiler's needs at run time. `cache` is null if no plan would serve.
struct unplanned_call {
  call_site site;
  call_values values;
  output_places places;
  plan_cache* cache;
  plan_key& key;
  std::source_location where;

  constexpr bool runs_by_plan() const {
    return !CONFORM_DETAIL_IN_COMPILER() && cache != nullptr && run_cached_plan(*cache, key, site, values, places);
  }

  static constexpr outcome run(const unplanned_call& call) {
    if (call.runs_by_plan()) return {};
    result<any_shapes> outputs = run_engine(call.site, call.values, call.places.types, call.places.count);
    if (!outputs) return at(call.where, outputs.error());
    return place_outputs(*outputs, call.site.rule, call.places, call.where);
  }
};

}  // namespace CONFORM_NAMESPACE::detail
