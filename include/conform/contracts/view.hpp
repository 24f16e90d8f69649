#pragma once

#include "conform/types/rule.hpp"

#include <concepts>
#include <type_traits>
#include <utility>

#include "conform/contracts/mismatch.hpp"

namespace CONFORM_NAMESPACE {

template <class Tensor, shape_like Shape>
class shaped_view;

namespace detail {

// Refers to an lvalue, and keeps anything else alive for as long as a copy of itself lives.
// std::shared_ptr is not constexpr, and <memory> is slow to include.
template <class T>
class kept {
 public:
  template <class Source>
    requires(!std::same_as<std::remove_cvref_t<Source>, kept>)
  constexpr explicit kept(Source&& source) {
    if constexpr (std::is_lvalue_reference_v<Source> &&
                  std::is_convertible_v<std::remove_reference_t<Source>*, const T*>) {
      target_ = CONFORM_DETAIL_STD(addressof)(source);
    } else {
      box_ = new box(std::forward<Source>(source));
      target_ = CONFORM_DETAIL_STD(addressof)(box_->value);
    }
  }
  constexpr kept(const kept& other) noexcept : target_(other.target_), box_(other.box_) {
    if (box_ != nullptr) count(box_, 1);
  }
  constexpr kept(kept&& other) noexcept : target_(other.target_), box_(std::exchange(other.box_, nullptr)) {}
  constexpr kept& operator=(kept other) noexcept {
    std::swap(target_, other.target_);
    std::swap(box_, other.box_);
    return *this;
  }
  constexpr ~kept() {
    if (box_ != nullptr) release(box_);
  }

  constexpr const T& get() const { return *target_; }

 private:
  struct box {
    template <class Source>
      requires(!std::same_as<std::remove_cvref_t<Source>, box>)
    constexpr explicit box(Source&& source) : value(std::forward<Source>(source)) {}

    T value;
    long owners = 1;
  };

  static constexpr long count(box* shared, long change) {
    if (std::is_constant_evaluated()) return shared->owners += change;
    return CONFORM_DETAIL_ADD(shared->owners, change);
  }

  CONFORM_DETAIL_NOINLINE static constexpr void release(box* shared) {
    if (count(shared, -1) == 0) delete shared;
  }

  const T* target_ = nullptr;
  box* box_ = nullptr;
};

// How a view stores its tensor: by value, by reference, or either. `pass` is what a further view should store.
template <class T>
struct holder {
  T value;

  template <class Source>
  constexpr holder(std::in_place_t, Source&& source) : value(std::forward<Source>(source)) {}

  constexpr T& get() & { return value; }
  constexpr const T& get() const& { return value; }
  constexpr T get() && { return std::move(value); }
  static constexpr auto&& pass(auto&& self) { return std::forward<decltype(self)>(self).value; }
};

template <class T>
struct holder<T&> {
  T* target;

  constexpr holder(std::in_place_t, T& source) : target(CONFORM_DETAIL_STD(addressof)(source)) {}

  constexpr T& get() const { return *target; }
  static constexpr T& pass(const holder& self) { return *self.target; }
};

template <class T>
struct holder<kept<T>> {
  kept<T> value;

  template <class Source>
  constexpr holder(std::in_place_t, Source&& source) : value(std::forward<Source>(source)) {}
  template <class Other>
    requires(!std::same_as<Other, T>)
  constexpr holder(std::in_place_t, kept<Other>&& source) : value(source.get()) {}

  constexpr const T& get() const { return value.get(); }
  static constexpr kept<T> pass(auto&& self) { return std::forward<decltype(self)>(self).value; }
};

template <class Tensor, class Shape>
void as_view(const shaped_view<Tensor, Shape>&);

// The base of `owned`, whose pattern nvcc could not deduce.
struct owner {};
void as_view(const owner&);

template <class T>
concept view = requires(const T& t) { detail::as_view(t); };

// What a further view of `Source` would hold.
template <class Source>
struct tensor_in {
  using type = Source;
};
template <view Source>
struct tensor_in<Source> {
  using type = decltype(*std::declval<Source>());
};

struct view_access {
  // The tensor itself, or what a view of it holds.
  template <class T>
  static constexpr decltype(auto) pass(T&& source) {
    if constexpr (view<T> && !requires { source.tensor_; }) {
      return *std::forward<T>(source);
    } else if constexpr (view<T>) {
      return decltype(source.tensor_)::pass(std::forward<T>(source).tensor_);
    } else {
      return std::forward<T>(source);
    }
  }
};

}  // namespace detail

// A tensor with a shape that has been checked. `Tensor` is a reference, or the type of a temporary that was moved in.
// As with std::span, resizing the tensor leaves the view stale.
template <class Tensor, shape_like Shape>
class shaped_view {
 public:
  using tensor_type = Tensor;
  using shape_type = Shape;

  template <class Source>
  constexpr shaped_view(detail::unchecked_t, Source&& source, Shape shape)
      : tensor_(std::in_place, std::forward<Source>(source)), shape_(std::move(shape)) {}

  // From a view of the same tensor whose shape says more.
  template <class Other>
    requires(!std::same_as<Other, Shape> && std::is_convertible_v<Other, Shape>)
  constexpr shaped_view(shaped_view<Tensor, Other> other)
      : tensor_(std::in_place, detail::view_access::pass(std::move(other))),
        shape_(other.shape()) {}  // NOLINT(bugprone-use-after-move)

  template <class OtherTensor, class Other, class Why = detail::mismatch<Other, Shape>>
  shaped_view(const shaped_view<OtherTensor, Other>&) = delete;  // `Why` says what is wrong

  constexpr const Shape& shape() const { return shape_; }

  // A view that owns its tensor, and is itself a temporary, gives it up by value.
  constexpr decltype(auto) operator*() & { return tensor_.get(); }
  constexpr decltype(auto) operator*() const& { return tensor_.get(); }
  constexpr decltype(auto) operator*() && { return std::move(tensor_).get(); }
  constexpr auto* operator->() { return CONFORM_DETAIL_STD(addressof)(tensor_.get()); }
  constexpr auto* operator->() const { return CONFORM_DETAIL_STD(addressof)(tensor_.get()); }

 private:
  friend detail::view_access;

  detail::holder<Tensor> tensor_;
  [[no_unique_address]] Shape shape_;
};

template <detail::view View>
struct tensor_traits<View> {
  static constexpr auto shape(const View& view) { return view.shape(); }
  static constexpr const auto& shape_for(const View& view, std::source_location) { return view.shape(); }
};

namespace detail {

// What a contract returns: the refined shape for a shape, and for a tensor a view that carries it.
template <class T, class Shape>
CONFORM_DETAIL_INLINE constexpr auto carrying(T&& source, Shape shape) {
  if constexpr (shape_like<std::remove_cvref_t<T>>) {
    return shape;
  } else {
    using passed = decltype(view_access::pass(std::forward<T>(source)));
    using tensor = std::conditional_t<std::is_lvalue_reference_v<passed>, passed, std::remove_cvref_t<passed>>;
    return shaped_view<tensor, Shape>(unchecked, view_access::pass(std::forward<T>(source)), std::move(shape));
  }
}

}  // namespace detail
}  // namespace CONFORM_NAMESPACE
