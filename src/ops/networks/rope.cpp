#include "ops/networks/rope.h"

#include "core/graph.h"
#include "kernels/rotary.h"
#include "ops/elementwise/elementwise.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/ranges.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

/// a * b combined with c * d.
Tensor combine_products(Elementwise combine, const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& d) {
  const std::array<FusedOp, 3> function{
      {{Elementwise::kMul, false, {0, 1}}, {Elementwise::kMul, false, {2, 3}}, {combine, false, {4, 5}}}};
  return apply_fused(function, std::array<TensorRef, 4>{a, b, c, d});
}

Tensor rotated(const Tensor& input, const Tensor& cosines, const Tensor& sines, bool interleaved) {
  const NoGrad no_grad;
  const int pairs = input.dim(-1) / 2;
  const auto part = [&](const Tensor& tensor, int which) {
    return slice(tensor, tensor.rank() - 1, interleaved ? which : which * pairs, pairs, interleaved ? 2 : 1);
  };
  Tensor output = Tensor::empty(input.shape(), input.dtype());
  if (output.size() == 0) return output;
  if (input.dtype() == DType::kFloat32 && input.stride(-1) == 1 && pairs % 4 == 0) {
    const Layout table = Layout::contiguous(cosines.shape()).broadcast_to(part(input, 0).shape());
    kernels::rotate_pairs(output.data<float>(), input.strided(), {cosines.data(), DType::kFloat32, table},
                          sines.data<float>(), interleaved);

    return output;
  }
  const Tensor x = part(input, 0);
  const Tensor y = part(input, 1);
  copy_into(part(output, 0), combine_products(Elementwise::kSub, x, cosines, y, sines));
  copy_into(part(output, 1), combine_products(Elementwise::kAdd, y, cosines, x, sines));
  return output;
}

}  // namespace

Tensor rotate_pairs(const Tensor& input, const Tensor& cosines, const Tensor& sines, bool interleaved) {
  return record(saved::Rope{interleaved}, rotated(input, cosines, sines, interleaved), {input, cosines, sines});
}

Tensor rope(const Tensor& input, double offset, double base, bool interleaved, const Tensor& positions,
            const Tensor& frequencies) {
  require_float(input, "the input");
  if (input.rank() < 2 || input.dim(-1) % 2 != 0) {
    fail(ErrorKind::kShape, "needs [..., tokens, headDim] with an even headDim, not {}", input.shape());
  }
  const int pairs = input.dim(-1) / 2;
  require_shape(frequencies, {pairs}, "frequencies");
  const Shape tokens = input.shape().slice(0, input.rank() - 1);
  if (positions.defined() && broadcast_shapes(positions.shape(), tokens) != tokens) {
    require_shape(positions, tokens, "positions");
  }

  if (positions.rank() > 1 && positions.rank() < tokens.size() && positions.size() > positions.dim(-1)) {
    // Broadcasting would take [batch, tokens] for [heads, tokens] whenever the two counts happen to agree.
    fail(ErrorKind::kShape, "positions {} is ambiguous for {}; give it every axis, as in [batch, 1, tokens]",
         positions.shape(), input.shape());
  }

  // Angles are float64: in float32, position 10,000 would keep only three digits of them.
  constexpr DType kAngle = DType::kFloat64;
  const Tensor places = positions.defined() ? to(positions, kAngle) : arange(0, input.dim(-2), 1, kAngle);
  const Tensor speeds = frequencies.defined()
                            ? to(frequencies, kAngle)
                            : apply(Elementwise::kPow, Tensor::number(base), arange(0, pairs, 1, kAngle) / -pairs);
  const Tensor angles = unsqueeze(places + offset, -1) * speeds;
  const DType compute = traits(input.dtype()).compute;
  return rotate_pairs(input, to(apply(Elementwise::kCos, angles), compute),
                      to(apply(Elementwise::kSin, angles), compute), interleaved);
}

}  // namespace fourlane::ops
