#pragma once

#include <cstdint>
#include <variant>

#include "base/layout.h"
#include "base/ref.h"
#include "base/shape.h"
#include "core/storage.h"
#include "kernels/elementwise/table.h"

namespace fourlane {

namespace ops {
class OpaqueWeight;
struct Taps;
}  // namespace ops

namespace autograd {
class Closure;
}

/// Which tensors an op's gradient rule reads. An op that has no `kSaves` saves none.
enum class Saves : uint8_t { kNothing, kInputs, kOutput, kAll };

/// The ops that record a graph node; all others are composed from these. Each struct holds what its rule needs
/// besides tensors, and its comment lists the node's inputs.
namespace saved {

// clang-format off
/// (): a tensor that a user made. It keeps its gradient.
struct Leaf {};
/// What a node becomes once its graph is freed.
struct Freed {};
/// (): a gradient that depends on nothing, and can be differentiated all the same.
struct Constant {};
/// (inputs...), with a rule that the caller of the traversal runs.
struct Custom { static constexpr Saves kSaves = Saves::kAll; Ref<autograd::Closure> rule; };
/// (arguments..., whatever else the function read), of a function that the caller of the traversal runs again.
struct Checkpoint { static constexpr Saves kSaves = Saves::kInputs; Ref<autograd::Closure> function; };

/// (x): a cast, a copy or a broadcast.
struct Identity {};
/// (x)
struct Reshape {};
/// (x)
struct Permute { Dims order; };
/// (x)
struct Slice { int axis, start, step; };
/// (x)
struct Diagonal { int offset, row_axis, column_axis; };
/// (x), contiguous: any view without repeats, its offset counted from x's. Gradient rules alone make it.
struct Region { Layout layout; };
/// (x, addend): x with `addend` added to that view of it.
struct AddToRegion { Layout layout; };
/// (parts...), all of the output's rank and dtype. Parts may be empty.
struct Cat { int axis; };

/// An ops::Selection. Its positions are no saved input: no user can reach them, or write to them.
struct Picked { Ref<Storage> positions; Shape shape; int axis, axes; };
/// (x)
struct Take { Picked picked; };
/// (x, source), source being of x's dtype and the picked shape.
struct Put { Picked picked; bool adds; };
/// (x)
struct Resample { int axis; Ref<ops::Taps> taps; };

/// (a, b?, c?). core/elementwise_reads.h says what it saves.
struct Apply { Elementwise op; };
/// (x). A reduction keeps its axes; dropping them is a reshape.
struct Sum {};
/// (x)
struct Prod { static constexpr Saves kSaves = Saves::kAll; Dims dims; };
/// (x): amax or amin.
struct Extreme { static constexpr Saves kSaves = Saves::kAll; Dims dims; };
/// (x), of rank 1 or more.
struct Cumsum { int axis; };
/// (x), of rank 1 or more.
struct Cumprod { static constexpr Saves kSaves = Saves::kAll; int axis; };
/// (x), along the last axis.
struct Softmax { static constexpr Saves kSaves = Saves::kOutput; };
/// (x), along the last axis.
struct LogSoftmax { static constexpr Saves kSaves = Saves::kOutput; };

/// (a [..., P, size], b [..., R, size])
struct Cdist { static constexpr Saves kSaves = Saves::kAll; double p; bool by_product; };

/// (a, b), both of rank 2 or more.
struct Matmul { static constexpr Saves kSaves = Saves::kInputs; };
/// (x [rows, in], weight [out, in], bias?, residual?)
struct Linear { static constexpr Saves kSaves = Saves::kAll; bool has_relu; };
/// (x [rows, in]), by a sparse or quantized weight.
struct OpaqueLinear { Ref<ops::OpaqueWeight> weight; };
/// (images, weight, outputs, bias?), less the one that it `made`: a convolution or one of its adjoints. Each list is
/// for the height and the width.
struct Conv2d {
  static constexpr Saves kSaves = Saves::kInputs;
  enum Role : uint8_t { kImages, kWeight, kOutputs, kBias };
  Dims stride, padding, dilation; int groups; Role made = kOutputs;
};
/// (query, key, value, mask?). Only the float32 kernel leaves `statistics`.
struct Attention {
  static constexpr Saves kSaves = Saves::kAll;
  Ref<Storage> statistics, kept; double scale, dropout; bool causal;
};
/// (x [rows, size], weight?, bias?). The RMS norm is not `centered`.
struct LayerNorm { static constexpr Saves kSaves = Saves::kInputs; double eps; bool centered; };
/// (x, cosines, sines)
struct Rope { static constexpr Saves kSaves = Saves::kInputs; bool interleaved; };
// clang-format on

}  // namespace saved

/// Each of these needs its `pass_back` in autograd/rules.h, or the traversal does not compile.
using SavedOp = std::variant<saved::Leaf, saved::Freed, saved::Constant, saved::Custom, saved::Checkpoint,
                             saved::Region, saved::AddToRegion, saved::Identity, saved::Reshape, saved::Permute,
                             saved::Slice, saved::Diagonal, saved::Cat, saved::Take, saved::Put, saved::Resample,
                             saved::Apply, saved::Sum, saved::Prod, saved::Extreme, saved::Cumsum, saved::Cumprod,
                             saved::Softmax, saved::LogSoftmax, saved::Cdist, saved::Matmul, saved::Linear,
                             saved::OpaqueLinear, saved::Conv2d, saved::Attention, saved::LayerNorm, saved::Rope>;

}  // namespace fourlane
