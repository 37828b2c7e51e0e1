#include "kernels/elementwise/driver.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "kernels/convert.h"
#include "kernels/elementwise/chain.h"
#include "runtime/pool.h"
#include "simd/vector.h"

namespace fourlane::kernels {
namespace {

// Of 256 float32 values, the tiles of a long fused function still share the L1 cache, and loads from memory stay
// in flight from one instruction to the next. A single op or chain has no tiles to keep, and takes longer ones.
constexpr int kFusedTile = 256;
constexpr int kSingleTile = 1024;
// Tiles end where an input's rows do, so that it is read in place, unless its rows are shorter than this.
constexpr int kShortRow = 48;

/// Where a value's elements are for the tile in hand.
struct Place {
  const void* data;
  DType dtype;
};

struct Reader {
  Cursor cursor;
  Converter gather;
  const void* repeated = nullptr;  ///< The element, or the input's short row, that fills its buffer already.
};

/// One thread's run over a range of the output.
class TileRunner {
 public:
  TileRunner(std::span<const Strided> inputs, std::span<const Instruction> instructions, int tile, char* scratch)
      : inputs_(inputs),
        instructions_(instructions),
        tile_(tile),
        buffers_(scratch),
        places_(reinterpret_cast<Place*>(buffer(buffer_count()))),
        readers_(reinterpret_cast<Reader*>(places_ + inputs.size() + instructions.size())) {}

  static int64_t scratch_bytes(int64_t inputs, int64_t instructions, int tile) {
    return (inputs + instructions + kSpareBuffers) * buffer_bytes(tile) +
           (inputs + instructions) * int64_t{sizeof(Place)} + inputs * int64_t{sizeof(Reader)};
  }

  void run(void* out, int begin, int end) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      new (readers_ + i) Reader{Cursor(inputs_[i].layout, begin), converter(inputs_[i].dtype, inputs_[i].dtype)};
    }
    const DType out_dtype = instructions_.back().result;
    while (begin < end) {
      const int count = next_count(end - begin);
      for (size_t i = 0; i < inputs_.size(); ++i) places_[i] = {read(i, count), inputs_[i].dtype};
      for (size_t first = 0; first < instructions_.size();) {
        const size_t last = count % kChainBlock == 0 ? end_of_chain(first) : first;
        const bool is_final = last + 1 == instructions_.size();
        void* target = is_final ? advance(out, out_dtype, begin) : buffer(inputs_.size() + last);
        if (last > first) {
          compute_chain(first, last, target, count);
        } else {
          // A kernel writes whole vectors. That is harmless while the surplus falls on this thread's next tile.
          compute(first, target, count, !is_final || round_up(count, simd::kLanes) <= end - begin);
        }
        places_[inputs_.size() + last] = {target, instructions_[last].result};
        first = last + 1;
      }
      begin += count;
    }
  }

 private:
  // One per operand for casts, and one for results on their way to a cast.
  static constexpr int kSpareBuffers = kMaxOperands + 1;
  static constexpr size_t kMaxLinks = 16;

  // The extra cache line keeps the buffers from sharing their low address bits, which stalls loads.
  static int buffer_bytes(int tile) { return (tile + kShortRow) * static_cast<int>(sizeof(double)) + 64; }
  [[nodiscard]] size_t buffer_count() const { return inputs_.size() + instructions_.size() + kSpareBuffers; }
  [[nodiscard]] char* buffer(size_t index) const { return buffers_ + index * buffer_bytes(tile_); }
  [[nodiscard]] char* spare(int index) const { return buffer(inputs_.size() + instructions_.size() + index); }

  [[nodiscard]] const Place& place_of(Source source) const {
    return places_[(source.is_result ? inputs_.size() : 0) + source.index];
  }

  [[nodiscard]] int next_count(int left) const {
    int count = std::min(tile_, left);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].layout.shape.back() >= kShortRow) count = std::min(count, readers_[i].cursor.run());
    }
    // A chain takes whole blocks; the rest of a row makes a tile of its own.
    return instructions_.size() > 1 && count > kChainBlock ? count - count % kChainBlock : count;
  }

  /// The next `count` elements of an input, contiguous: where they lie if possible, else gathered in its buffer.
  const void* read(size_t index, int count) {
    const Strided& input = inputs_[index];
    Reader& reader = readers_[index];
    Cursor& cursor = reader.cursor;
    char* gathered = buffer(index);
    if (cursor.run() >= count && (cursor.stride() == 0 || cursor.stride() == 1)) {
      const void* first = input.at(cursor.offset());
      cursor.advance(count);
      if (cursor.stride() == 1) return first;
      if (reader.repeated != first) reader.gather(gathered, 1, first, 0, std::min(tile_, input.layout.shape.back()));
      reader.repeated = first;
      return gathered;
    }
    const Layout& layout = input.layout;
    if (layout.rank() != 2 || layout.strides[0] != 0 || layout.shape[1] >= kShortRow) {
      reader.repeated = nullptr;
      gather(gathered, input, reader, count);
      return gathered;
    }
    // One short row, over and over: it is laid out once, and each tile starts at its own column of that.
    const int column = layout.shape[1] - cursor.run();
    if (reader.repeated != &input) {
      cursor = Cursor(layout, 0);
      gather(gathered, input, reader, tile_ + kShortRow);
      reader.repeated = &input;
    }
    cursor = Cursor(layout, column + count);
    return advance(gathered, input.dtype, column);
  }

  static void gather(char* target, const Strided& input, Reader& reader, int count) {
    Cursor& cursor = reader.cursor;
    for (int done = 0; done < count;) {
      const int run = std::min(count - done, cursor.run());
      reader.gather(advance(target, input.dtype, done), 1, input.at(cursor.offset()), cursor.stride(), run);
      cursor.advance(run);
      done += run;
    }
  }

  [[nodiscard]] const void* operand(const Instruction& instruction, int position, int count) const {
    Place place = place_of(instruction.operands[position]);
    const DType rounded = instruction.rounded_to[position];
    if (place.dtype != rounded && rounded != instruction.compute) {
      converter(rounded, place.dtype)(spare(kMaxOperands), 1, place.data, 1, count);
      place = {spare(kMaxOperands), rounded};
    }
    if (place.dtype == instruction.compute) return place.data;
    converter(instruction.compute, place.dtype)(spare(position), 1, place.data, 1, count);
    return spare(position);
  }

  void compute(size_t index, void* target, int count, bool has_room) {
    const Instruction& instruction = instructions_[index];
    const void* a = operand(instruction, 0, count);
    const void* b = instruction.arity > 1 ? operand(instruction, 1, count) : nullptr;
    const void* c = instruction.arity > 2 ? operand(instruction, 2, count) : nullptr;
    const bool is_direct = has_room && instruction.result == instruction.compute;
    instruction.kernel(is_direct ? target : spare(kMaxOperands), a, b, c, count);
    if (!is_direct) converter(instruction.result, instruction.compute)(target, 1, spare(kMaxOperands), 1, count);
  }

  [[nodiscard]] size_t end_of_chain(size_t first) const {
    size_t last = first;
    while (last + 1 < std::min(instructions_.size(), first + kMaxLinks) && instructions_[last + 1].continues_chain)
      ++last;
    return last;
  }

  void compute_chain(size_t first, size_t last, void* target, int count) const {
    const auto floats = [&](const Instruction& instruction, int position) {
      return static_cast<const float*>(place_of(instruction.operands[position]).data);
    };
    const float* start = floats(instructions_[first], instructions_[first].running);
    std::array<Link, kMaxLinks> links;
    size_t length = 0;
    for (const Instruction& instruction : instructions_.subspan(first, last - first + 1)) {
      links[length++] = {instruction.link,
                         instruction.arity > 1 ? floats(instruction, 1 - instruction.running) : start};
    }
    run_chain(static_cast<float*>(target), start, std::span(links).first(length), count);
  }

  std::span<const Strided> inputs_;
  std::span<const Instruction> instructions_;
  int tile_;
  char* buffers_;
  Place* places_;
  Reader* readers_;
};

}  // namespace

void run_instructions(void* out, int count, std::span<const Strided> inputs,
                      std::span<const Instruction> instructions) {
  const bool keeps_tiles = !std::ranges::all_of(instructions.subspan(1), &Instruction::continues_chain);
  const int tile = std::min(keeps_tiles ? kFusedTile : kSingleTile, round_up(std::min(count, kSingleTile), 8));
  const auto instruction_count = static_cast<int64_t>(instructions.size());
  const WorkerScratch<char> scratch(
      TileRunner::scratch_bytes(static_cast<int64_t>(inputs.size()), instruction_count, tile));
  parallel_for(divide_up(count, tile), tile * instruction_count, [&](int begin, int end, int worker) {
    const auto last = static_cast<int>(std::min<int64_t>(int64_t{end} * tile, count));
    TileRunner(inputs, instructions, tile, scratch[worker]).run(out, begin * tile, last);
  });
}

}  // namespace fourlane::kernels
