#pragma once

#include <utility>

#include "conform/inference/lowering.hpp"

// "Its transpose would fit", for every rule: found by running the rule again with two neighbouring axes swapped.
namespace conform::detail {

// `e` has failed, and is left as it was.
template <class Run>
constexpr bool fits_swapped(engine& e, index_list inputs, int i, int axis, const Run& run) {
  if (inputs[i] < 0 || axis < 0 || axis + 1 >= e.rank(inputs[i])) return false;
  small_vector<int, 8> dims;
  for (int a = 0; a < e.rank(inputs[i]); ++a) dims.push_back(e.axis(inputs[i], a));
  if (e.has_unknown(e.root(dims[axis])) || e.has_unknown(e.root(dims[axis + 1]))) return false;
  std::swap(dims[axis], dims[axis + 1]);
  const store::mark before = e.begin_changes();
  e.failed = false;
  e.quiet = true;
  inputs[i] = add_unchecked_shape(e, dims, e.shapes[inputs[i]].element);
  run(inputs);
  // A swap that only puts the question off until run time is not known to fit.
  bool fits = !e.failed;
  for (int k = before.conditions.size; k < e.conditions.size(); ++k) {
    fits = fits && (!e.conditions[k].open || e.conditions[k].use == role::implied);
  }
  e.undo(before);
  e.quiet = false;
  e.failed = true;
  return fits;
}

// Tries the places that the failure of `e` mentions, and adds to it the first swap that fits.
template <class Run>
constexpr void suggest_swap(engine& e, const signature_view& signature, const index_list& inputs, const Run& run) {
  diagnostic* const error = e.failure.get();
  if (error == nullptr || !error->axis || error->rule != signature.name || !error->hint.empty()) return;
  if (error->kind == error_kind::lower_bound || error->kind == error_kind::upper_bound) return;
  for (int p = 0; p <= error->origins.size() && p < 3; ++p) {
    const text& name = p == 0 ? error->input : error->origins[p - 1].input;
    const int blamed = p == 0 ? *error->axis : error->origins[p - 1].axis;
    int i = 0;
    while (i < inputs.size() && signature.input_name(i) != name) ++i;
    for (int axis = blamed - 1; i < inputs.size() && axis <= blamed; ++axis) {
      if (!fits_swapped(e, inputs, i, axis, run)) continue;
      if (e.rank(inputs[i]) > 2) {
        error->hint = text::of("swapping axes ", axis, " and ", axis + 1, " of ", name, " would fit");
      } else {
        error->hint = either(p > 0, text::of("the transpose of ", name, " would fit"), "its transpose would fit");
      }
      return;
    }
  }
}

}  // namespace conform::detail
