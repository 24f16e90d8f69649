#pragma once

#include "conform/inference/context_class.hpp"

// The members of `context` that work on constants and resources. context_class.hpp says what each does.
namespace CONFORM_NAMESPACE {

constexpr shape_handle context::with_values(shape_handle shape, std::initializer_list<dim_or_size> values) {
  dim_list list;
  for (const dim_or_size value : values) list.push_back(make_dim(value));
  return with_values(shape, list);
}

constexpr shape_handle context::with_values(shape_handle shape, const dim_list& values) {
  merge(element_count(shape), values.size(), "a constant has one value for each element");
  attachment_record attached = attachment(shape);
  attached.first_value = e_.axes.size();
  attached.value_count = values.size();
  for (const dim_handle value : values) e_.axes.push_back(e_.take(value).dim);
  return attach(shape, attached);
}

constexpr dim_handle context::value_of(shape_handle scalar) {
  require_integer_element(scalar);
  with_rank(scalar, 0);
  return value_or_unknown(scalar, 0);
}

constexpr dim_handle context::value_of(shape_handle vector, std::int64_t index) {
  require_integer_element(vector);
  const dim_handle length = with_rank(vector, 1)[0];
  if (index < 0) e_.fail(error_kind::axis, {"the index of an element must be at least 0 but is ", index});
  require_at_least(length, make_dim(index) + 1, "the element that is read must exist");
  return value_or_unknown(vector, index);
}

constexpr shape_handle context::shape_from_values(shape_handle vector) {
  require_integer_element(vector);
  const dim_handle length = with_rank(vector, 1)[0];
  if (attachment(vector).value_count < 0) {
    const std::optional<std::int64_t> rank = length.value();
    return rank ? unknown_shape(*rank) : unknown_shape();
  }
  dim_list dims = any_values(vector);
  for (dim_handle& dim : dims) dim = dim.is_literal(-1) ? unknown_dim() : dim;
  return make_shape(dims);
}

constexpr shape_handle context::shape_from_values_or_scalar(shape_handle tensor) {
  const std::optional<int> rank = with_rank_at_most(tensor, 1).rank();
  if (rank == 1) return shape_from_values(tensor);
  if (const dim_handle value = rank == 0 ? value_of(tensor) : unknown_dim(); value.is_named() || value.value()) {
    merge(-1, value, "a scalar can stand only for an unknown rank");
  }
  return unknown_shape();
}

constexpr dim_handle context::dim_from_value(shape_handle scalar) {
  const dim_handle size = value_of(scalar);
  e_.require_size(e_.take(size));
  return size;
}

constexpr dim_handle context::axis_from_value(shape_handle scalar, shape_handle shape) {
  const std::optional<std::int64_t> axis = value_of(scalar).value();
  if (!axis) return unknown_dim();
  if (const std::optional<int> index = axis_index(shape, *axis)) return make_dim(*index);
  return *axis < 0 ? unknown_dim() : make_dim(*axis);
}

constexpr shape_handle context::with_contents(shape_handle resource, std::initializer_list<shape_handle> contents) {
  shape_list list;
  list.append(contents.begin(), static_cast<int>(contents.size()));
  return with_contents(resource, list);
}

constexpr shape_handle context::with_contents(shape_handle resource, const shape_list& contents) {
  attachment_record attached = attachment(resource);
  attached.first_content = e_.axes.size();
  attached.content_count = contents.size();
  for (const shape_handle shape : contents) e_.axes.push_back(e_.take(shape));
  return attach(resource, attached);
}

constexpr shape_handle context::merge_contents(shape_handle resource, shape_handle other) {
  if (!has_contents(other)) return resource;
  if (!has_contents(resource)) return with_contents(resource, any_contents(other));
  return pairwise(resource, other, true);
}

constexpr shape_handle context::relax_contents(shape_handle resource, shape_handle other) {
  const bool is_known = has_contents(other);
  if (!has_contents(resource)) return resource;
  return is_known ? pairwise(resource, other, false) : attach(resource, detail::nothing_attached);
}

constexpr shape_handle context::relax(shape_handle a, shape_handle b) {
  shape_handle both = relax_axes(a, b);
  if (!same_handle(both, a) && has_contents(a)) both = with_contents(both, any_contents(a));
  if (attachment_record attached = attachment(both);
      attached.value_count >= 0 && !same_values(attached, attachment(b))) {
    attached.value_count = -1;
    both = attach(both, attached);
  }
  return relax_contents(both, b);
}

constexpr detail::attachment_record context::attachment(shape_handle shape) {
  const int index = e_.shapes[e_.take(shape)].attachment;
  return index < 0 ? detail::nothing_attached : e_.attachments[index];
}

// Each is empty if there are none.
constexpr dim_list context::any_values(shape_handle shape) {
  const attachment_record attached = attachment(shape);
  dim_list list;
  for (int i = 0; i < attached.value_count; ++i) list.push_back(e_.dim(e_.axes[attached.first_value + i]));
  return list;
}

constexpr shape_list context::any_contents(shape_handle resource) {
  const attachment_record attached = attachment(resource);
  shape_list list;
  for (int i = 0; i < attached.content_count; ++i) list.push_back(e_.shape(e_.axes[attached.first_content + i]));
  return list;
}

constexpr shape_handle context::pairwise(shape_handle resource, shape_handle other, bool merges) {
  const undo_on_failure guard(e_);
  shape_list ours = any_contents(resource);
  const shape_list theirs = any_contents(other);
  if (ours.size() != theirs.size()) {
    e_.fail(error_kind::structure,
            {"one resource holds ", detail::counted(ours.size(), "tensor"), " but the other ", theirs.size()});
  }
  bool kept = true;
  for (int i = 0; i < ours.size() && !e_.failed; ++i) {
    const shape_handle both = merges ? merge(ours[i], theirs[i]) : relax(ours[i], theirs[i]);
    kept = kept && same_handle(ours[i], both);
    ours[i] = both;
  }
  return e_.failed || kept ? resource : with_contents(resource, ours);
}

constexpr shape_handle context::attach(shape_handle shape, attachment_record attached) {
  const int view = e_.view_of(e_.take(shape));
  e_.shapes[view].attachment = e_.attachments.push_back(attached);
  return e_.shape(view);
}

constexpr dim_handle context::value_or_unknown(shape_handle tensor, std::int64_t index) {
  const attachment_record attached = attachment(tensor);
  if (index < 0 || index >= attached.value_count) return unknown_dim();
  return e_.dim(e_.axes[attached.first_value + static_cast<int>(index)]);
}

constexpr bool context::same_values(const attachment_record& a, const attachment_record& b) {
  bool same = a.value_count == b.value_count;
  for (int i = 0; same && i < a.value_count; ++i) {
    same = e_.form_of(e_.root(e_.axes[a.first_value + i])) == e_.form_of(e_.root(e_.axes[b.first_value + i]));
  }
  return same;
}

}  // namespace CONFORM_NAMESPACE
