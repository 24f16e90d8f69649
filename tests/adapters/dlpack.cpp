#include <conform/adapters/dlpack.hpp>

#include "support/tensors.hpp"

using namespace conform;

namespace {

// On a GPU and without data, so that reading anything but the descriptor would crash.
DLTensor described(std::span<std::int64_t> sizes, DLDataType type = {kDLFloat, 32, 1}) {
  return {nullptr, {kDLCUDA, 0}, static_cast<int>(sizes.size()), type, sizes.data(), nullptr, 0};
}

}  // namespace

static_assert(std::same_as<decltype(DLTensor::shape), std::int64_t*>);
static_assert(test::has_shape_type<decltype(with_shape<"f32[B,3]">(DLTensor())), "f32[B,3]">);

TEST_CASE("DLPack's sizes, element types and lanes") {
  std::int64_t sizes[] = {2, 3};
  std::int64_t empty[] = {0, 3};
  CHECK(to_string(with_shape<"[B,3]">(DLManagedTensor{described(sizes), nullptr, nullptr}).shape()) == "[B=2,3]");
  CHECK(to_string(shape_of(described(empty, {kDLBfloat, 16, 1}))) == "bf16[0,3]");
  CHECK(to_string(shape_of(described(sizes, {kDLComplex, 64, 1}))) == "c64[2,3]");
  CHECK(to_string(shape_of(described(sizes, {kDLInt, 4, 1}))) == "[2,3]");
  CHECK(to_string(shape_of(described(sizes, {kDLFloat, 32, 4}))) == "f32[2,3,4]");
  CHECK(THROWN(with_shape<"f32[B,3]">(described(sizes, {kDLUInt, 8, 1}), "x")) ==
        "wrong shape for x: x must be f32 but is u8; expected f32[B,3]; x is u8[2,3]");
}

TEST_CASE("a DLPack scalar may have a null shape") { CHECK(to_string(shape_of(described({}))) == "f32[]"); }

TEST_CASE("a malformed DLPack descriptor is refused") {
  DLTensor t = described({});
  t.ndim = 2;
  CHECK(THROWN(shape_of(t)) == "DLTensor: shape is null but ndim is 2");
  t.ndim = -1;
  CHECK(THROWN(shape_of(t)) == "DLTensor: ndim must be 0 to 64 but is -1");
  CHECK(THROWN(shape_of(described({}, {kDLFloat, 32, 0}))) == "DLTensor: dtype.lanes must be at least 1 but is 0");
  std::int64_t negative[] = {-2};
  CHECK(check_shape<"[N]">(described(negative)).error().message().contains("a size is never negative"));
}
