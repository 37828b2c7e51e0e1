#include "workloads.h"

#include <array>
#include <string>

#include "autograd/leaf.h"
#include "autograd/optimizers.h"
#include "backward.h"
#include "ops/compressed/quantized.h"
#include "ops/compressed/sparse.h"
#include "ops/elementwise/elementwise.h"
#include "ops/indexing/indexing.h"
#include "ops/indexing/ordering.h"
#include "ops/indexing/subscript.h"
#include "ops/networks/attention.h"
#include "ops/networks/channels.h"
#include "ops/networks/layer_norm.h"
#include "ops/networks/losses.h"
#include "ops/networks/rope.h"
#include "ops/products/einsum.h"
#include "ops/products/products.h"
#include "ops/random/random.h"
#include "ops/random/sampling.h"
#include "ops/reductions/distance.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/scan.h"
#include "ops/reductions/softmax.h"
#include "ops/reductions/statistics.h"
#include "ops/spatial/conv_variants.h"
#include "ops/spatial/interpolate.h"
#include "ops/spatial/pooling.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"
#include "support.h"

namespace fourlane::test {
namespace {

using namespace ops;

Tensor part_of(const Tensor& x, const Shape& shape) {
  const Tensor flat = flatten(x);
  const int size = element_count(shape);
  return reshape(narrow(size > x.size() ? tile(flat, {size / x.size() + 1}) : flat, 0, 0, size), shape);
}

Tensor rows_of(const Tensor& x) { return reshape(x, {32, -1}); }

Tensor labels(int count, int classes) { return whole_numbers({count}, DType::kInt32, 0, classes - 1); }

Tensor convolved(const Tensor& x, int outputs, int stride, int groups) {
  return convolve(2, x, part_of(x, {outputs, 16 / groups, 3, 3}), part_of(x, {outputs}), {stride}, Dims{1}, {1}, groups,
                  Elementwise::kRelu);
}

Tensor fused(const Tensor& x) {
  const std::array<FusedOp, 2> steps{{{Elementwise::kMul, false, {0, 0}}, {Elementwise::kTanh, true, {1}}}};
  return apply_fused(steps, std::array<TensorRef, 1>{x});
}

Tensor subscripted(const Tensor& x) {
  const std::array<IndexSpec, 2> specs{{{.step = -1}, {.kind = IndexKind::kTensor, .tensor = labels(20, 16)}}};
  const Tensor target = clone(x.detached());
  set(target, specs, Tensor::number(1));
  return index(x * target, specs);
}

Tensor drawn(const Tensor& x) {
  Random random = Random::seeded(1);
  const Tensor weights = uniform({32, 32}, 1, 2, DType::kFloat32, random);
  return sum(dropout(x, 0.5, random), {}) + multinomial(weights, 32, false, random) +
         sample(rows_of(x), 0.5, 9, 0.9, random);
}

// Compressed weights take another kernel for one row than for many.
Tensor sparse_products(const Tensor& x) {
  const Ref<SparseTensor> weight = SparseTensor::from_dense(reshape(x.detached(), {-1, 128}), {4, 4}, 0.25);
  const Tensor rows = part_of(x, {x.dim(2) * 7, 128});
  return sparse_linear(rows, weight, {}, {}, {}) + sparse_linear(narrow(rows, 0, 0, 1), weight, {}, {}, {});
}

Tensor quantized_products(const Tensor& x) {
  const Ref<QuantizedTensor> weight(new QuantizedTensor(rows_of(x).shape(), QuantizedFormat::kQ8_0));
  weight->append_rows(rows_of(x.detached()));
  const Tensor rows = rows_of(x);
  return quantized_linear(rows, weight, {}, {}, {}) + quantized_linear(narrow(rows, 0, 0, 1), weight, {}, {}, {});
}

Tensor trained(const Tensor& x) {
  Tensor parameter = clone(x.detached());
  autograd::set_requires_grad(parameter, true);
  autograd::backward(sum(parameter * parameter, {}));
  const auto moment = [&] { return zeros(x.shape(), x.dtype()); };
  autograd::sgd_step(parameter, zeros({}, DType::kFloat64), moment(), {0.1, 0, 0.9, 0, false, false});
  autograd::adam_step(parameter, zeros({}, DType::kFloat64), moment(), moment(), {},
                      {0.1, 0, 0.9, 0.99, 1e-8, false, false});
  return parameter.detached();
}

constexpr auto kWorkloads = std::to_array<Workload>({
    {"cast", [](const Tensor& x) { return to(clone(transpose(x, 1, 3)), DType::kFloat16); }},
    {"pack", [](const Tensor& x) { return widened(to(to(x, DType::kInt8), DType::kInt4)); }},
    {"elementwise", [](const Tensor& x) { return apply(Elementwise::kGelu, x) * narrow(x, 1, 0, 1); }},
    {"fuse", fused},
    {"reduce", [](const Tensor& x) { return sum(x, {0, 1}, true) + amax(x, {3}, true) + mean(x, {}); }},
    {"statistics", [](const Tensor& x) { return standard_deviation(x, {1}, false, 1) + logsumexp(x, {1}, false); }},
    {"scan", [](const Tensor& x) { return cumsum(cumprod(x, 0), 2); }},
    {"softmax", [](const Tensor& x) { return softmax(x, -1); }},
    {"norms", [](const Tensor& x) { return group_norm(x, 4, part_of(x, {16}), part_of(x, {16}), 1e-5); }},
    {"rms_norm", [](const Tensor& x) { return rms_norm(x, {x.dim(3)}, part_of(x, {x.dim(3)}), {}); }},
    {"linear",
     [](const Tensor& x) {
       return linear(rows_of(x), narrow(rows_of(x), 0, 0, 7), part_of(x, {7}), Elementwise::kSilu);
     }},
    {"one_row", [](const Tensor& x) { return linear(part_of(x, {1, 16}), reshape(x, {-1, 16}), {}); }},
    {"wide_matmul",
     [](const Tensor& x) { return matmul(to(x, DType::kFloat64), to(part_of(x, {x.dim(3), 2}), DType::kFloat64)); }},
    {"einsum", [](const Tensor& x) { return einsum(std::string("bcij,bdii->cdj"), std::array<TensorRef, 2>{x, x}); }},
    {"cdist", [](const Tensor& x) { return cdist(rows_of(x), narrow(rows_of(x), 0, 0, 2), 1); }},
    {"attention",
     [](const Tensor& x) {
       const Tensor q = narrow(x, 1, 0, 2);
       Random random = Random::seeded(1);
       return attention(rope(q, 0, 100, false, {}, {}), q, q, {}, true, {}, 0, random);
     }},
    {"attention_dropout",
     [](const Tensor& x) {
       const Tensor k = narrow(x, 1, 0, 2);
       Random random = Random::seeded(1);
       return attention(narrow(x, 1, 0, 4), k, k, part_of(x, {x.dim(2), x.dim(2)}), false, {}, 0.25, random);
     }},
    {"wide_attention",
     [](const Tensor& x) {
       const Tensor q = to(narrow(x, 1, 0, 2), DType::kFloat64);
       Random random = Random::seeded(1);
       return attention(q, q, q, {}, true, {}, 0.25, random);
     }},
    {"shared_matmul", [](const Tensor& x) { return matmul(part_of(x, {9, 9}), part_of(x, {8, 9, 1})); }},
    {"conv", [](const Tensor& x) { return convolved(x, 3, 2, 1); }},
    {"winograd",
     [](const Tensor& x) { return convolved(narrow(narrow(x, 0, 0, 1), 2, 0, std::min(x.dim(2), 8)), 16, 1, 1); }},
    {"depthwise", [](const Tensor& x) { return convolved(x, 16, 1, 16); }},
    {"strided_depthwise", [](const Tensor& x) { return convolved(x, 16, 2, 16); }},
    {"conv_transpose",
     [](const Tensor& x) { return conv_transpose2d(x, part_of(x, {16, 1, 2, 2}), {}, {2}, {0}, {0}, {1}, 1); }},
    {"pooling",
     [](const Tensor& x) {
       return max_pool2d(x, {3}, {2}, {1}, {1}, false) + avg_pool2d(x, {2}, {}, {0}, false, true, {});
     }},
    {"interpolate", [](const Tensor& x) { return interpolate(x, {13}, {}, Interpolation::kBicubic, false, true); }},
    {"rearrange", [](const Tensor& x) { return cat({x, split(x, 5, 1)[1]}, 1) + sum(pad(tril(x, 0), {1}, {2}), {}); }},
    {"subscript", subscripted},
    {"index_add", [](const Tensor& x) { return index_add(x, 0, labels(3, 2), index_select(x, 0, labels(3, 2))); }},
    {"sort", [](const Tensor& x) { return scatter(x, -1, argsort(x, -1, false), sort(x, 1, true).values); }},
    {"topk", [](const Tensor& x) { return topk(rows_of(x), 3, -1, true).values; }},
    {"loss", [](const Tensor& x) { return cross_entropy(rows_of(x), labels(32, 9), {}, 2, Reduction::kMean, 0.1); }},
    {"random", drawn},
    {"sparse", sparse_products},
    {"quantized", quantized_products},
    {"optimizers", trained},
});

}  // namespace

std::span<const Workload> workloads() { return kWorkloads; }

Tensor squared_sum_gradient(const Workload& workload, const Tensor& images) {
  Tensor leaf = images.detached();
  autograd::set_requires_grad(leaf, true);
  Tensor result = workload.run(leaf);
  if (!result.requires_grad()) return result;
  return autograd::gradients(sum(result * result, {}), std::array<TensorRef, 1>{leaf})[0];
}

}  // namespace fourlane::test
