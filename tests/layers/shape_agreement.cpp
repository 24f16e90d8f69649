#include <Eigen/Core>
#include <conform/adapters/eigen.hpp>
#include <conform/layers.hpp>
#include <conform/testing/shape_agreement.hpp>
#include <doctest/doctest.h>
#include <ostream>
#include <set>
#include <tuple>

using namespace conform;
using namespace conform::layers;
using Eigen::MatrixXf;

namespace {

// A vector is one row.
MatrixXf matrix(const random_tensor& t) {
  using row_major = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<const row_major>(t.values.data(), t.sizes.size() == 2 ? t.sizes[0] : 1, t.sizes.back())
      .cast<float>();
}

MatrixXf affine(const agreement_sample& s) {
  return (matrix(s.inputs[0]) * matrix(s.parameter("dense_0.w"))).rowwise() + matrix(s.parameter("dense_0.b")).row(0);
}

text outcome(const result<shape_tree>& r) {
  if (r) return r->to_text();
  return r.error().message();
}

}  // namespace

TEST_CASE("a right implementation gives its shapes") {
  CHECK(outcome(check_shape_agreement(dense(5), affine, "[3,4]")) == "f32[3,5]");
  CHECK(outcome(check_shape_agreement(dense("N"), affine, "[B,D]", {.sizes = "B=7, N=9"})) == "f32[7,9]");
  CHECK(outcome(check_shape_agreement(dense(2, {.input_width = 3}), affine, "[?,?]")) == "f32[4,2]");
}

TEST_CASE("a swap cannot hide behind equal sizes") {
  const auto transposed = [](const agreement_sample& s) -> MatrixXf { return affine(s).transpose(); };
  CHECK(check_shape_agreement(dense(4), transposed, "[4,3]").has_value());
  CHECK(outcome(check_shape_agreement(dense(2), transposed, "[B,3]"))
            .contains(
                "dense and its implementation disagree on f32[B=4,3]: wrong shape for output: output axis 0 must be"));
  CHECK_FALSE(check_shape_agreement(dense("N"), transposed, "[B,D]").has_value());
  CHECK_FALSE(check_shape_agreement(dense("2*N"), transposed, "[B,N]").has_value());
}

TEST_CASE("element types and structure are compared") {
  const auto widened = [](const agreement_sample& s) -> Eigen::MatrixXd { return affine(s).cast<double>(); };
  const auto twice = [](const agreement_sample& s) { return std::tuple(affine(s), affine(s)); };
  const auto summed = [](const agreement_sample& s) { return affine(s).sum(); };
  CHECK(outcome(check_shape_agreement(dense(5), widened, "[B,4]")).contains("must be f32 but is f64"));
  CHECK(outcome(check_shape_agreement(dense(5), twice, "[B,4]")).contains("must be a tensor but is a list of 2"));
  CHECK(outcome(check_shape_agreement(dense(5), summed, "[B,4]")).contains("must be a tensor but is a single value"));
}

TEST_CASE("a GRU step in Eigen agrees, and one that returns its gates does not") {
  const auto step = [](bool returns_gates) {
    return [=](const agreement_sample& s) {
      const MatrixXf x = matrix(s.inputs[0]);
      const MatrixXf h = matrix(s.inputs[1]);
      MatrixXf both(x.rows(), x.cols() + h.cols());
      both << x, h;
      const MatrixXf gates = (1 + (-both * matrix(s.parameter("w_ru"))).array().exp()).inverse();
      both << x, h.cwiseProduct(gates.leftCols(h.cols()));
      const MatrixXf candidate = (both * matrix(s.parameter("w_c"))).array().tanh();
      const MatrixXf next = candidate + gates.rightCols(h.cols()).cwiseProduct(h - candidate);
      return std::tuple(next, returns_gates ? gates : next);
    };
  };
  const auto cell = named("", gru_cell("H"));
  CHECK(check_shape_agreement(cell, step(false), "[B,I];[B,H]").has_value());
  CHECK(outcome(check_shape_agreement(cell, step(true), "[B,I];[B,H]")).contains("wrong shape for output[1]"));
}

TEST_CASE("integer inputs index a table, and the seed decides the values") {
  std::vector<double> ids;
  const auto lookup = [&](const agreement_sample& s) {
    ids = s.inputs[0].values;
    const std::vector<int> rows(ids.begin(), ids.end());
    return MatrixXf(matrix(s.parameters[0])(rows, Eigen::all));
  };
  const auto drawn = [&](std::uint64_t seed) {
    const agreement_options options{.seed = seed, .integer_inputs = true, .integer_limit = 9};
    CHECK(outcome(check_shape_agreement(embedding(9, 4), lookup, "[200]", options)) == "f32[200,4]");
    return ids;
  };
  CHECK(drawn(1) == drawn(1));
  CHECK(drawn(1) != drawn(2));
  CHECK(std::set(ids.begin(), ids.end()) == std::set<double>{0, 1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(outcome(check_shape_agreement(embedding(9, 4), lookup, "[200]")).contains("must be an integer type"));
}

TEST_CASE("names get distinct values that suit the layer") {
  agreement_sample seen;
  const auto record = [&](const agreement_sample& s) {
    seen = s;
    return any_shape(s.inputs[0].sizes, element_type::f32);
  };
  REQUIRE(check_shape_agreement(grouped_query_attention("H", "G", {.rotary = true}), record, "[B,T,D]").has_value());
  CHECK(seen.size("H") % seen.size("G") == 0);
  CHECK(seen.size("D") % (2 * seen.size("H")) == 0);
  CHECK(std::set{seen.size("B"), seen.size("T"), seen.size("D"), seen.size("H"), seen.size("G")}.size() == 5);
  CHECK_THROWS_WITH(seen.parameter("q_proj.weight"),
                    doctest::Contains("the layer has no parameter named q_proj.weight"));
}

TEST_CASE("what cannot be made is refused before the implementation runs") {
  CHECK(outcome(check_shape_agreement(dense(5), affine, "?")) == "cannot make the input, which is f32?");
  CHECK(check_shape_agreement(dense(1 << 20), affine, "[2,1048576]").error().kind == error_kind::limit);
  CHECK(check_shape_agreement(dense(5), affine, "[B,4]", {.sizes = "B=x"}).error().kind == error_kind::syntax);
}
