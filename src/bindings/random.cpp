#include "ops/random/random.h"

#include "bindings/bind.h"
#include "ops/networks/attention.h"
#include "ops/random/sampling.h"

namespace fourlane::bindings {
namespace {

/// A `Random` needs no delete, because JavaScript keeps its state. It puts that here before a call.
Random current_stream;

}  // namespace

template <>
struct Wire<Random> {
  using Type = int;
  static Random& read(int /*unused*/) { return current_stream; }
};

EMSCRIPTEN_BINDINGS(random) {
  bind("currentStream", +[] { return &current_stream; });
  bind("seedStream", +[](int64_t seed) { current_stream = Random::seeded(static_cast<uint64_t>(seed)); });
  bind("nextFloat", +[](Random& random) { return random.next_float(); });
  bind("nextGaussian", +[](Random& random) { return random.next_gaussian(); });
  bind(
      "nextInt", +[](Random& random, double bound) {
        return static_cast<double>(random.next_below(static_cast<uint64_t>(bound)));
      });

  bind("randn", ops::randn);
  bind("uniform", ops::uniform);
  bind("randomInt", ops::random_int);
  bind("randperm", ops::randperm);
  bind("dropout", ops::dropout);
  bind("scaledDotProductAttention", ops::attention);
  bind("multinomial", ops::multinomial);
  bind("sample", ops::sample);
}

}  // namespace fourlane::bindings
