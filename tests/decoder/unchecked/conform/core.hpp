// Stands in for conform, so that the decoder's own source builds with every check removed.
// A dimension is an integer, an `owned` is its tensor, and a checked function is its kernel.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace conform {
inline namespace unchecked_forms {

template <std::size_t Length>
struct fixed_string {
  constexpr fixed_string(const char (&text)[Length])
      : rank(1 + static_cast<std::size_t>(std::ranges::count(text, ','))) {}
  std::size_t rank;
};

template <fixed_string>
using dim_t = std::int64_t;

template <fixed_string>
std::int64_t dim(std::int64_t size) {
  return size;
}

template <std::size_t Rank>
struct shape {
  auto sizes() const { return values; }

  template <std::size_t Axis>
  std::int64_t axis() const {
    return values[Axis];
  }

  std::array<std::int64_t, Rank> values;
};

template <fixed_string Text>
using shape_t = shape<Text.rank>;

auto shape_from(auto... sizes) { return shape<sizeof...(sizes)>{{sizes...}}; }

template <class>
struct tensor_traits;

template <class Tensor>
struct holding : Tensor {
  holding() : Tensor{} {}
  holding(Tensor tensor) : Tensor(std::move(tensor)) {}
  auto shape() const { return conform::shape<std::tuple_size_v<decltype(this->sizes)>>{this->sizes}; }
};

template <class Tensor, fixed_string>
using owned = holding<Tensor>;

template <class Tensor>
  requires requires(Tensor t) { t.data.size(); }
Tensor operator*(Tensor tensor) {
  return tensor;
}

template <fixed_string>
const auto& with_shape(const auto& tensor) {
  return tensor;
}
const auto& with_shape(const auto&, const auto& tensor, const char*) { return tensor; }

namespace ops {
inline constexpr char regroup[] = "";
}

template <fixed_string>
constexpr auto checked(auto kernel) {
  return kernel;
}

template <class T, class Shape>
struct shaped_pointer;

template <class T, std::size_t Rank>
struct shaped_pointer<T, shape<Rank>> {
  operator T*() const { return data; }

  auto operator[](auto index) const {
    shaped_pointer<T, shape<Rank - 1>> item{data, {}};
    std::copy_n(sizes.values.begin() + 1, Rank - 1, item.sizes.values.begin());
    item.data += index * stride();
    return item;
  }

  shaped_pointer narrow(std::int64_t start, std::int64_t length) const {
    shaped_pointer part{data + start * stride(), sizes};
    part.sizes.values[0] = length;
    return part;
  }

  template <class Target>
  shaped_pointer<T, Target> regroup(const Target& target) const {
    return {data, target};
  }

  std::int64_t stride() const {
    std::int64_t product = 1;
    for (std::size_t axis = 1; axis < Rank; ++axis) product *= sizes.values[axis];
    return product;
  }

  T* data;
  shape<Rank> sizes;
};

template <class Shape>
auto view_as(auto& buffer, const Shape& sizes) {
  return shaped_pointer<std::remove_pointer_t<decltype(buffer.data())>, Shape>{buffer.data(), sizes};
}

}  // namespace unchecked_forms
}  // namespace conform
