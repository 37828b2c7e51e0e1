// Transforms along the rows of a matrix, real ones too.
#include "extensions/extension.h"
#include "extensions/fft/bluestein.h"

namespace fourlane::fft {
namespace {

/// The bits of a transform's `kind`, as js/fft/plans.ts sets them.
enum Kind { kInverse = 1, kReal = 2, kDoubles = 4, kBatch = 8 };

/// A real signal of even length is transformed as half as many complex numbers. One of odd length is widened.
template <typename T>
class Transform {
 public:
  [[gnu::noinline]] Transform(Memory& memory, int kind, int length)
      : length_(length),
        bins_(length / 2 + 1),
        inverse_((kind & kInverse) != 0),
        is_halved_((kind & kReal) != 0 && length % 2 == 0),
        is_widened_((kind & kReal) != 0 && length % 2 != 0),
        complex_(memory, job((kind & kBatch) != 0)) {
    if (is_halved_) turns_ = {memory.tables, length / 4 + 1};
    if (is_widened_) wide_ = {memory.scratch.take<T>(uint64_t{2} * length * complex_.rows_at_once()), 2 * length};
  }

  void fill() const {
    complex_.fill();
    for (int k = 0; is_halved_ && k <= length_ / 4; ++k) {
      const Complex<double> root = root_of_unity(k, length_);
      turns_.set(k, {root.im, inverse_ ? root.re : -root.re});
    }
  }

  void run(const T* source, T* target, int rows, T scale) const {
    const bool is_real = is_halved_ || is_widened_;
    const int signal_step = is_real ? length_ : 2 * length_;
    const int spectrum_step = 2 * (is_real ? bins_ : length_);
    Rows<const T> from = {source, inverse_ ? spectrum_step : signal_step};
    Rows<T> to = {target, inverse_ ? signal_step : spectrum_step};
    while (rows > 0) {
      const int count = std::min(rows, complex_.rows_at_once());
      if (is_halved_) {
        run_halved(from, to, count, scale);
      } else if (is_widened_) {
        run_widened(from, to, count, scale);
      } else {
        complex_.run(from, to, count, scale);
      }
      from.first = from[count];
      to.first = to[count];
      rows -= count;
    }
  }

 private:
  Job job(bool is_batch) const {
    const int length = is_halved_ ? length_ / 2 : length_;
    const int spectrum = is_widened_ ? bins_ : length;
    return {length, inverse_ ? spectrum : length, inverse_ ? length : spectrum, inverse_, is_batch};
  }

  /// Goes between the real signal's spectrum and that of its samples in pairs, in either direction, but for bin 0.
  /// Bins k and half - k depend on each other alone. `target` may be `source`.
  [[gnu::noinline]] void untangle(const T* source, T* target) const {
    const int half = length_ / 2;
    const Factors<T> turns = turns_;
    for_lanes<T>(1, half / 2 + 1, [&]<typename V>(V, int k) {
      const int mirror = half - k - (kLanesIn<V, T> - 1);
      const Complex<V> a = load_pairs<V>(source + 2 * k);
      const Complex<V> b = load_pairs<V, true>(source + 2 * mirror);
      const Complex<V> even = {a.re + b.re, a.im - b.im};
      const Complex<V> odd = Complex<V>{a.re - b.re, a.im + b.im} * turns.template at<V>(k);
      store_pairs(target + 2 * k, even + odd);
      store_pairs<true>(target + 2 * mirror, Complex<V>{even.re - odd.re, odd.im - even.im});
    });
  }

  void run_halved(Rows<const T> from, Rows<T> to, int count, T scale) const {
    if (!inverse_) complex_.run(from, to, count, scale / 2);
    for (int row = 0; row < count; ++row) {
      const T* source = inverse_ ? from[row] : to[row];
      T* target = to[row];
      const T a = source[0];
      const T b = source[inverse_ ? length_ : 1];
      untangle(source, target);
      if (inverse_) {
        store_pairs(target, Complex<T>{a + b, a - b});
      } else {
        store_pairs(target, Complex<T>{2 * (a + b), 0});
        store_pairs(target + length_, Complex<T>{2 * (a - b), 0});
      }
    }
    if (inverse_) complex_.run(to.read_only(), to, count, scale);
  }

  void run_widened(Rows<const T> from, Rows<T> to, int count, T scale) const {
    const size_t spectrum_bytes = bins_ * sizeof(Complex<T>);
    for (int row = 0; row < count; ++row) {
      const T* source = from[row];
      T* wide = wide_[row];
      if (inverse_) {
        // The mirrored bins would add as much again to the real part, so the scale is doubled, and bin 0 has none.
        std::memcpy(wide, source, spectrum_bytes);
        std::memset(wide + 2 * bins_, 0, (length_ - bins_) * sizeof(Complex<T>));
        store_pairs(wide, Complex<T>{source[0] / 2, 0});
      } else {
        for_lanes<T>(0, length_, [&]<typename V>(V, int index) {
          store_pairs(wide + 2 * index, Complex<V>{simd::load<V>(source + index), V{}});
        });
      }
    }
    complex_.run(wide_.read_only(), wide_, count, inverse_ ? 2 * scale : scale);
    for (int row = 0; row < count; ++row) {
      const T* wide = wide_[row];
      T* target = to[row];
      if (inverse_) {
        for_lanes<T>(0, length_, [&]<typename V>(V, int index) {
          simd::store(target + index, load_pairs<V>(wide + 2 * index).re);
        });
      } else {
        std::memcpy(target, wide, spectrum_bytes);
        target[1] = 0;
      }
    }
  }

  int length_;
  int bins_;
  bool inverse_;
  bool is_halved_;
  bool is_widened_;
  AnyLength<T> complex_;
  /// -i times the signal's roots of unity; their conjugates for the inverse.
  Factors<T> turns_;
  Rows<T> wide_ = {};
};

/// Plans a transform in `memory`, and hands it to `use` with a number of its type.
template <typename Use>
void with_transform(Memory& memory, int kind, int length, Use use) {
  if ((kind & kDoubles) != 0) {
    use(Transform<double>(memory, kind, length), double{});
  } else {
    use(Transform<float>(memory, kind, length), float{});
  }
}

Memory measure(int kind, int length) {
  Memory sizes;
  with_transform(sizes, kind, length, [](const auto&, auto) {});
  return sizes;
}

}  // namespace

/// The size of a transform's tables. `length` is the signal's, from 1 to 2^27.
FOURLANE_EXPORT(tableBytes)
double table_bytes(int kind, int length) { return static_cast<double>(measure(kind, length).tables.bytes()); }

FOURLANE_EXPORT(fillTables)
void fill_tables(int kind, int length, void* tables) {
  Memory memory = {Arena(tables), Arena()};
  with_transform(memory, kind, length, [](const auto& plan, auto) { plan.fill(); });
}

/// Transforms each row of `source` into `target`, and multiplies by `scale`. A real signal has length / 2 + 1 bins.
FOURLANE_EXPORT(transform)
void transform(int kind, int length, void* tables, const void* source, void* target, int rows, double scale) {
  // Allocating would take longer than a short transform.
  alignas(64) char nearby[128 * 1024];
  const Arena needed = measure(kind, length).scratch;
  Memory memory = {Arena(tables), Arena(needed.bytes() <= sizeof nearby ? nearby : needed.allocate())};
  with_transform(memory, kind, length, [&]<typename T>(const Transform<T>& plan, T) {
    plan.run(static_cast<const T*>(source), static_cast<T*>(target), rows, static_cast<T>(scale));
  });
}

/// Whether a transform of this length goes by way of a convolution.
FOURLANE_EXPORT(isConvolved)
bool is_convolved(int length) { return has_large_factor(length); }

/// The least length from `least` on whose real transform is quick.
FOURLANE_EXPORT(quickLength)
int quick_real_length(int least) { return quick_length(least); }

}  // namespace fourlane::fft
