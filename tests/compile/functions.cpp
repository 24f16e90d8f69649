// Checked functions, `bind`, and views whose names do not fit. Each mistake is one error, whatever uses its result.
#include <conform/core.hpp>
#include <vector>

using namespace conform;
using Vector = std::vector<float>;

// says 1, 2: scale: w axis 0 must be V but is D (V from x axis 0)
// says 3: scale: the signature has no variable named M
// says 4, 5, 7, 8, 10, 11, 13: wrong shape for tensor: tensor axis 0 must be V but is D; expected [V]; they differ when
// says 6, 9, 12: wrong shape for tensor: tensor axis 0 must be V but is D; expected f32[V]; they differ when
// says 14: narrow: x axis 0 must be at least
// at most 16 lines
constexpr auto same_length = rule<"scale(x: [N], w: [N]) -> [N]">;
constexpr auto scale = checked<same_length>([](Vector x, const Vector&) { return x; });

// A `Fits<N>` has the name D in mistake N, and otherwise V.
template <int N>
using Fits = std::conditional_t<MISTAKE == N, shape_t<"[D]">, shape_t<"[V]">>;
template <int N>
using View = shaped_view<Vector, Fits<N>>;
template <int N>
using Pointer = shaped_pointer<float, Fits<N>>;
template <int N>
using Owned = std::conditional_t<MISTAKE == N, owned<Vector, "[D]">, owned<Vector, "[V]">>;

std::size_t twice(const View<-1>& x, const View<1>& w) {
  const auto once = scale(x, w);  // blamed 1
  const owned<Vector, "[V]"> again = scale(once, x);
  return once->size() + again->size() + (*once).size();
}

std::int64_t length(const View<-1>& x, const View<2>& w) {
  const auto sizes = same_length.bind(x, w);  // blamed 2
#if MISTAKE == 3
  return sizes.get<"M">() + 1;  // blamed 3
#else
  return sizes.get<"N">() + 1;
#endif
}

void take_view(View<-1>);
void take_pointer(shaped_pointer<const float, shape_t<"[V]">>);
void take_owned(Owned<-1>);
void take_shaped(shaped<Vector, "[V]">);

void pass(const View<4>& view, Pointer<5> pointer, const Owned<6>& held, const Owned<13>& other) {
  take_view(view);        // blamed 4
  take_pointer(pointer);  // blamed 5
  take_owned(held);       // blamed 6
  take_shaped(other);     // blamed 13
}

View<-1> give_view(const View<7>& view) { return view; }          // blamed 7
Pointer<-1> give_pointer(Pointer<8> pointer) { return pointer; }  // blamed 8
Owned<-1> give_owned(const View<9>& view) { return view; }        // blamed 9

struct Members {
  View<-1> view;
  Pointer<-1> pointer;
  Owned<-1> held;
};

void store(Members& members, const View<10>& view, Pointer<11> pointer, const View<12>& other) {
  members.view = view;        // blamed 10
  members.pointer = pointer;  // blamed 11
  members.held = other;       // blamed 12
}

constexpr auto clear = checked<"clear(x: [N]; N)">([](float*, std::int64_t) {});

float corner(shaped_pointer<float, shape_t<"[4,2]">> x) {
  const auto rows = x.narrow(dim<2>(), static_dim<(MISTAKE == 14 ? 3 : 2)>());  // blamed 14
  const shaped_pointer<const float, shape_t<"[2,2]">> square = rows;
  clear(rows[0], dim<2>());
  return *rows[1][1] + *square[0][0];
}
