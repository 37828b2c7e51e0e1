#include "kernels/conv/landing.h"

#include <cstdint>

namespace fourlane::kernels {

void find_landing_places(int* places, const Spread& spread) {
  const auto coordinate = [&](int axis, int tap, int pixel) {
    const int64_t place =
        int64_t{pixel} * spread.stride[axis] + int64_t{tap} * spread.dilation[axis] - spread.padding[axis];
    return place >= 0 && place < spread.outputs[axis] ? static_cast<int>(place) : -1;
  };
  const int outside = element_count(spread.outputs);
  for (int tap = 0; tap < element_count(spread.kernel); ++tap) {
    for (int row = 0; row < spread.inputs[0]; ++row) {
      const int y = coordinate(0, tap / spread.kernel[1], row);
      for (int column = 0; column < spread.inputs[1]; ++column) {
        const int x = coordinate(1, tap % spread.kernel[1], column);
        *places++ = y < 0 || x < 0 ? outside : y * spread.outputs[1] + x;
      }
    }
  }
}

}  // namespace fourlane::kernels
