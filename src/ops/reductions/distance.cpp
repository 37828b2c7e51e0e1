#include "ops/reductions/distance.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/elementwise/elementwise.h"
#include "ops/products/products.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/statistics.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// With more rows than this, PyTorch too finds Euclidean distances by a matrix product.
constexpr int kMostRowsByDifferences = 25;
constexpr int kDifferencesAtOnce = 1 << 20;

Tensor squared_lengths(const Tensor& rows) { return sum(apply(Elementwise::kSquare, rows), {-1}, true); }

Tensor distances_by_product(const Tensor& a, const Tensor& b) {
  const Tensor squares =
      matmul(a * -2, transpose(b, -1, -2)) + squared_lengths(a) + transpose(squared_lengths(b), -1, -2);
  return power_flat_at_zero(apply(Elementwise::kRelu, squares), 0.5);
}

Tensor distances_by_differences(const Tensor& a, const Tensor& b, double p) {
  std::vector<Tensor> blocks = split(a, std::max(kDifferencesAtOnce / std::max(b.size(), 1), 1), -2);
  for (Tensor& block : blocks) block = norm(unsqueeze(block, -2) - unsqueeze(b, -3), p, {-1}, false);
  return cat(std::vector<TensorRef>(blocks.begin(), blocks.end()), -2);
}

}  // namespace

Tensor normalize(const Tensor& input, double p, int dim, double eps) {
  const Tensor x = computable(input);
  return to(x / apply(Elementwise::kMaximum, norm(x, p, {dim}, true), eps), input.dtype());
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, int dim, double eps) {
  require_between(eps, "eps", 0, INFINITY);
  const DType dtype = common_float(a, b);
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  const int axis = wrap_axis(dim, shape.size());
  // Only `axis` is broadcast before the norm, so that one query against many rows is normalized once.
  const auto direction = [&](const Tensor& input) {
    Shape own = Shape::filled(shape.size() - input.rank(), 1).then(input.shape());
    own[axis] = shape[axis];
    return normalize(expand(to(input, traits(dtype).compute), own), 2, axis, eps);
  };
  return to(sum(direction(a) * direction(b), {axis}), dtype);
}

Tensor cdist(const Tensor& a, const Tensor& b, double p) {
  require_rank(a, "x1", 2, kMaxRank - 1);
  require_rank(b, "x2", 2, kMaxRank - 1);
  require_same_dtype(a, b, "x2");
  require_between(p, "p", 0, INFINITY);
  if (a.dim(-1) != b.dim(-1)) fail(ErrorKind::kShape, "rows differ in size: {} and {}", a.shape(), b.shape());
  const Tensor x = computable(a, "x1");
  const Tensor y = computable(b, "x2");
  const bool by_product = p == 2 && std::max(a.dim(-2), b.dim(-2)) > kMostRowsByDifferences;
  // Rows without elements are 0 apart, though they have no greatest difference.
  return to(by_product ? distances_by_product(x, y) : distances_by_differences(x, y, a.dim(-1) == 0 ? 1 : p),
            a.dtype());
}

}  // namespace fourlane::ops
