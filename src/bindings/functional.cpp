// The ops behind `F`, in the order of js/functional.
#include "bindings/bind.h"
#include "ops/indexing/indexing.h"
#include "ops/indexing/ordering.h"
#include "ops/networks/channels.h"
#include "ops/networks/layer_norm.h"
#include "ops/networks/losses.h"
#include "ops/networks/rope.h"
#include "ops/products/einsum.h"
#include "ops/products/products.h"
#include "ops/reductions/distance.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/scan.h"
#include "ops/reductions/softmax.h"
#include "ops/reductions/statistics.h"
#include "ops/spatial/conv_variants.h"
#include "ops/spatial/interpolate.h"
#include "ops/spatial/pooling.h"
#include "ops/tensors/rearrange.h"
#include "ops/tensors/views.h"

namespace fourlane::bindings {

template <>
struct Wire<ops::Ranked> {
  using Type = int;
  static int write(ops::Ranked ranked) {
    std::array<Tensor, 2> both{std::move(ranked.values), std::move(ranked.indices)};
    return add_handles(both);
  }
};

template <>
struct Wire<std::optional<Dims>> {
  using Type = int;
  static std::optional<Dims> read(int position) {
    return position == 0 ? std::nullopt : std::optional(dims_at(position));
  }
};

/// A list of ASCII codes.
template <>
struct Wire<std::span<const char>> {
  using Type = int;
  static std::vector<char> read(int position) {
    const std::span<const double> codes = list_at(position);
    return {codes.begin(), codes.end()};
  }
};

EMSCRIPTEN_BINDINGS(functional) {
  bind("softmax", ops::softmax);
  bind("logSoftmax", ops::log_softmax);
  bind("prelu", ops::prelu);

  bind("sum", ops::sum);
  bind("mean", ops::mean);
  bind("prod", ops::prod);
  bind("amax", ops::amax);
  bind("amin", ops::amin);
  bind("any", ops::any);
  bind("all", ops::all);
  bind("foldExtreme", ops::fold_extreme);
  bind("extreme", ops::extreme);
  bind("argExtreme", ops::arg_extreme);
  bind("var", ops::variance);
  bind("std", ops::standard_deviation);
  bind("norm", ops::norm);
  bind("logsumexp", ops::logsumexp);
  bind("cumsum", ops::cumsum);
  bind("cumprod", ops::cumprod);
  bind("allclose", ops::allclose);

  bind("reshape", ops::reshape);
  bind("flatten", ops::flatten);
  bind("squeeze", ops::squeeze);
  bind("unsqueeze", ops::unsqueeze);
  bind("transpose", ops::transpose);
  bind("permute", ops::permute);
  bind("expand", ops::expand);
  bind("narrow", ops::narrow);
  bind("diagonal", ops::diagonal);
  bind("unfold", ops::unfold);
  bind("withGradientOf", ops::with_gradient_of);
  bind("split", ops::split);
  bind("splitWithSizes", ops::split_with_sizes);
  bind("chunk", ops::chunk);
  bind("cat", static_cast<decltype(&ops::stack)>(ops::cat));
  bind("stack", ops::stack);
  bind("flip", ops::flip);
  bind("roll", ops::roll);
  bind("tile", ops::tile);
  bind("pad", ops::pad);
  bind("tril", ops::tril);
  bind("triu", ops::triu);

  bind("indexSelect", ops::index_select);
  bind("indexAdd", ops::index_add);
  bind("gather", ops::gather);
  bind("scatter", ops::scatter);
  bind("scatterAdd", ops::scatter_add);
  bind("scatterCombined", ops::scatter_combined);
  bind("maskedSelect", ops::masked_select);
  bind("nonzero", ops::nonzero);
  bind("embedding", ops::embedding);
  bind("oneHot", ops::one_hot);
  bind("sort", ops::sort);
  bind("argsort", ops::argsort);
  bind("topk", ops::topk);
  bind("selectRanks", ops::select_ranks);
  bind("searchSorted", ops::search_sorted);

  bind("matmul", ops::matmul);
  bind("linear", ops::linear);
  bind("outer", ops::outer);
  bind("einsum", ops::einsum);
  bind("cdist", ops::cdist);

  bind("convolve", ops::convolve);
  bind("convTranspose2d", ops::conv_transpose2d);
  bind("maxPool2d", ops::max_pool2d);
  bind("avgPool2d", ops::avg_pool2d);
  bind("adaptiveAvgPool2d", ops::adaptive_avg_pool2d);
  bind("interpolate", ops::interpolate);

  bind("layerNorm", ops::layer_norm);
  bind("rmsNorm", ops::rms_norm);
  bind("groupNorm", ops::group_norm);
  bind("batchNorm", ops::batch_norm);
  bind("normalize", ops::normalize);
  bind("cosineSimilarity", ops::cosine_similarity);
  bind("rope", ops::rope);

  bind("crossEntropy", ops::cross_entropy);
  bind("nllLoss", ops::nll_loss);
  bind("mseLoss", ops::mse_loss);
  bind("binaryCrossEntropyWithLogits", ops::binary_cross_entropy_with_logits);
}

}  // namespace fourlane::bindings
