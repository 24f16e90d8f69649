#pragma once

#include "support/tensors.hpp"

namespace conform::test {

// The same cases serve the real mdspan and a type that is only shaped like it.
template <template <class...> class Span, template <class, std::size_t...> class Extents>
void check_mdspan() {
  constexpr std::size_t dynamic = std::dynamic_extent;
  const float data[24]{};
  const auto span = [&]<class E>(const E& sizes) { return Span<const float, E>{data, sizes}; };

  const auto mixed = span(Extents<int, dynamic, 3>(2, 3));
  static_assert(has_shape_type<decltype(mixed), "f32[?,3]">);
  static_assert(has_shape_type<Span<double, Extents<unsigned, 2, 3>>, "f64[2,3]">);
  static_assert(!may_have_shape<"[B,4]", decltype(mixed)>);
  CHECK(to_string(with_shape<"[B,D]">(mixed).shape()) == "f32[B=2,D=3]");
  CHECK_FALSE(check_shape<"[N,N]">(mixed).has_value());
  CHECK(to_string(shape_of(span(Extents<int>()))) == "f32[]");
  CHECK(to_string(shape_of(span(Extents<int, dynamic, 0>(0, 0)))) == "f32[0,0]");

  const auto huge = span(Extents<std::size_t, dynamic, 0>(std::size_t{1} << 63, std::size_t{0}));
  CHECK(THROWN(shape_of(huge)).find("below 2^63") != std::string::npos);

  const auto back = to_extents<Extents, int>(shape_t<"f32[B,3,T=4]">{2});
  static_assert(std::same_as<decltype(back), const Extents<int, dynamic, 3, 4>>);
  CHECK(to_string(shape_of(span(back))) == "f32[2,3,4]");
  CHECK(to_extents<Extents>(shape<>()).rank() == 0);
  CHECK(THROWN(to_extents<Extents, short>(shape_t<"[B]">{40000})) ==
        "to_extents: axis 0 of [B=40000] does not fit the index type");
}

}  // namespace conform::test
