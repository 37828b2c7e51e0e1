#include "ops/reductions/distance.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/products/products.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/statistics.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// With more rows than this, PyTorch too finds Euclidean distances by a matrix product.
constexpr int kMostRowsByDifferences = 25;
constexpr int kProductsAtOnce = 1 << 18;
// Fewer would spend much of a product's time on packing.
constexpr int kLeastRowsAtOnce = 96;

/// The p-norms along `axis`, kept from falling below `eps`.
Tensor lengths_of(const Tensor& input, double p, int axis, double eps) {
  return apply(Elementwise::kMaximum, unrounded_norm(input, p, {axis}, true), eps);
}

Tensor squared_lengths(const Tensor& rows) {
  return reduce_term(kernels::Reduction::kSum, {rows}, {-1}, true,
                     [](auto x) { return apply(Elementwise::kSquare, computable(x[0])); });
}

/// The root of -2ab + a² + b², for some rows of `a` at a time.
Tensor distances_by_product(const Tensor& a, const Tensor& b, const Shape& shape) {
  using enum Elementwise;
  static constexpr std::array<FusedOp, 5> kFunction{
      {{kMul, false, {0, 1}}, {kAdd, false, {4, 2}}, {kAdd, false, {5, 3}}, {kRelu, false, {6}}, {kSqrt, false, {7}}}};
  const Tensor minus_two = Tensor::number(-2);
  const Tensor b_squares = transpose(squared_lengths(b), -1, -2);
  Tensor output = Tensor::empty(shape, b_squares.dtype());
  const int rows = a.dim(-2);
  const int step =
      std::max(kProductsAtOnce / (std::max(output.size(), a.size()) / rows), std::min(kLeastRowsAtOnce, rows / 4 + 1));
  for (int first = 0, count = 0; first < rows; first += count) {
    count = std::min(step, rows - first);
    const Tensor part = computable(narrow(a, -2, first, count));
    const Tensor products = matmul(part, transpose(b, -1, -2));
    const Tensor a_squares = squared_lengths(part);
    copy_into(narrow(output, -2, first, count),
              apply_fused(kFunction, std::array<TensorRef, 4>{products, minus_two, a_squares, b_squares}));
  }
  return output;
}

Tensor distances(const Tensor& a, const Tensor& b, const saved::Cdist& op) {
  const NoGrad no_grad;
  const Shape batch = broadcast_shapes(a.shape().slice(0, a.rank() - 2), b.shape().slice(0, b.rank() - 2));
  const Shape shape = batch.then({a.dim(-2), b.dim(-2)});
  // Rows without elements are 0 apart, though they have no greatest difference.
  if (element_count(shape) == 0 || a.dim(-1) == 0) return zeros(shape, traits(a.dtype()).compute);
  if (op.by_product) return distances_by_product(a, b, shape);
  const Tensor rows = unsqueeze(a, -2);
  const Tensor others = unsqueeze(b, -3);
  return norm_of({rows, others}, op.p, {-1}, false, [](auto x) { return computable(x[0]) - computable(x[1]); });
}

}  // namespace

Tensor normalize(const Tensor& input, double p, int dim, double eps) {
  const Tensor x = computable(input);
  return to(x / lengths_of(x, p, dim, eps), input.dtype());
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, int dim, double eps) {
  require_between(eps, "eps", 0, INFINITY);
  const DType dtype = common_float(a, b);
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  const int axis = wrap_axis(dim, shape.size());
  const DType compute = traits(dtype).compute;
  // Only `axis` is broadcast before the norm, so that one query against many rows is measured once.
  const auto along_axis = [&](const Tensor& input) {
    Shape own = Shape::filled(shape.size() - input.rank(), 1).then(input.shape());
    own[axis] = shape[axis];
    return expand(traits(input.dtype()).compute == compute ? input : to(input, compute), own);
  };
  const Tensor x = along_axis(a);
  const Tensor y = along_axis(b);
  const Tensor x_lengths = lengths_of(x, 2, axis, eps);
  const Tensor y_lengths = lengths_of(y, 2, axis, eps);
  const auto product_of_directions = [&](auto parts) {
    return (to(parts[0], compute) / parts[1]) * (to(parts[2], compute) / parts[3]);
  };
  return to(reduce_term(kernels::Reduction::kSum, {x, x_lengths, y, y_lengths}, {axis}, false, product_of_directions),
            dtype);
}

Tensor cdist(const Tensor& a, const Tensor& b, double p, ComputeMode mode) {
  require_rank(a, "x1", 2, kMaxRank - 1);
  require_rank(b, "x2", 2, kMaxRank - 1);
  require_same_dtype(a, b, "x2");
  require_between(p, "p", 0, INFINITY);
  if (a.dim(-1) != b.dim(-1)) fail(ErrorKind::kShape, "rows differ in size: {} and {}", a.shape(), b.shape());
  require_float(a, "x1");
  const bool has_many_rows = std::max(a.dim(-2), b.dim(-2)) > kMostRowsByDifferences;
  const saved::Cdist op{p,
                        p == 2 && (mode == ComputeMode::kByProduct || (mode == ComputeMode::kByRows && has_many_rows))};
  return to(record(saved::Cdist(op), distances(a, b, op), {a, b}), a.dtype());
}

}  // namespace fourlane::ops
