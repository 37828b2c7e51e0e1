#include "runtime/pool.h"

#ifdef __EMSCRIPTEN__
#include <emscripten/em_macros.h>
#else
#define EMSCRIPTEN_KEEPALIVE
#endif

#ifndef FOURLANE_THREADS

namespace fourlane {

int thread_count() { return 1; }

void parallel_for(int count, int64_t /*item_cost*/, RangeTask task) {
  if (count > 0) task(0, count, 0);
}

}  // namespace fourlane

EMSCRIPTEN_KEEPALIVE void* fourlane_worker_stack() { return nullptr; }
EMSCRIPTEN_KEEPALIVE void fourlane_worker_main(int /*index*/) {}
EMSCRIPTEN_KEEPALIVE void fourlane_set_threads(int /*count*/) {}

#else

#include <algorithm>
#include <array>
#include <atomic>
#include <new>

namespace fourlane {
namespace {

// A job of about 10 microseconds is the least that repays moving its data to another core.
constexpr int64_t kLeastSharedCost = 32768;
constexpr int64_t kLeastChunkCost = 1024;
// A worker polls for some hundreds of microseconds before it sleeps. That spans the gaps between a model's ops,
// and waking from sleep would cost each of them about 50.
constexpr int kPollsBeforeSleep = 400000;
constexpr size_t kWorkerStackBytes = size_t{256} * 1024;

struct Job {
  const RangeTask* task = nullptr;
  int least_chunk = 1;
  int threads = 1;
  size_t memory_pages = 0;
};

/// What is left of one thread's part of a job. A thread that keeps to its own reads one long stream, and claims it
/// without taking a cache line from another core.
struct alignas(64) Share {
  std::atomic<int> next{0};
  int end = 0;
};

// The caller never waits for a worker to wake: it opens a job, works until nothing is left, closes it, and then
// waits only for those that are inside. A worker that comes late finds the job closed.
struct Pool {
  alignas(64) std::atomic<uint32_t> epoch{0};  // Odd while a job is open.
  std::atomic<int> sleepers{0};
  std::atomic<bool> stopping{false};
  Job job;
  int threads = 1;
  alignas(64) std::atomic<int> inside{0};
  std::array<Share, kMaxThreads> shares;
};

Pool pool;

#ifdef __wasm__
void sleep_while_epoch_is(uint32_t epoch) {
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&pool.epoch), static_cast<int>(epoch), -1);
}
void wake_workers() { __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&pool.epoch), kMaxThreads); }
size_t memory_pages() { return __builtin_wasm_memory_size(0); }
// An engine may tell a thread late that memory has grown, and then traps its bulk copies. Growing by 0 updates it.
void catch_up_with_growth(size_t pages) {
  if (memory_pages() < pages) __builtin_wasm_memory_grow(0, 0);
}
#else
void sleep_while_epoch_is(uint32_t epoch) { pool.epoch.wait(epoch); }
void wake_workers() { pool.epoch.notify_all(); }
size_t memory_pages() { return 0; }
void catch_up_with_growth(size_t /*pages*/) {}
#endif

// A thread does its own share, and then helps with the others. Chunks shrink as a share nears its end, so that a slow
// core holds up little.
void claim_chunks(int worker) {
  const Job job = pool.job;
  if (worker >= job.threads) return;
  catch_up_with_growth(job.memory_pages);
  for (int turn = 0; turn < job.threads; ++turn) {
    Share& share = pool.shares[(worker + turn) % job.threads];
    int begin = share.next.load();
    while (begin < share.end) {
      const int left = share.end - begin;
      const int end = begin + std::min(left, std::max(job.least_chunk, left / 2));
      if (share.next.compare_exchange_weak(begin, end)) {
        (*job.task)(begin, end, worker);
        begin = share.next.load();
      }
    }
  }
}

uint32_t await_epoch_after(uint32_t seen) {
  for (int polls = 0;; ++polls) {
    const uint32_t epoch = pool.epoch.load();
    if (epoch != seen) return epoch;
    if (polls == kPollsBeforeSleep) {
      ++pool.sleepers;
      sleep_while_epoch_is(seen);
      --pool.sleepers;
      polls = 0;
    }
  }
}

}  // namespace

int thread_count() { return pool.threads; }

void parallel_for(int count, int64_t item_cost, RangeTask task) {
  if (count <= 0) return;
  item_cost = std::clamp<int64_t>(item_cost, 1, kLeastSharedCost);
  if (pool.threads == 1 || count == 1 || count * item_cost < kLeastSharedCost) {
    task(0, count, 0);
    return;
  }
  const auto start_of = [&](int thread) { return static_cast<int>(int64_t{count} * thread / pool.threads); };
  for (int thread = 0; thread < pool.threads; ++thread) {
    pool.shares[thread].end = start_of(thread + 1);
    pool.shares[thread].next.store(start_of(thread), std::memory_order_relaxed);
  }
  pool.job = {&task, static_cast<int>(divide_up(kLeastChunkCost, item_cost)), pool.threads, memory_pages()};
  ++pool.epoch;
  if (pool.sleepers > 0) wake_workers();
  claim_chunks(0);
  ++pool.epoch;
  while (pool.inside > 0) {
    // A page's main thread may not block, and the wait is at most one chunk.
  }
}

}  // namespace fourlane

using fourlane::pool;

EMSCRIPTEN_KEEPALIVE void* fourlane_worker_stack() {
  char* bottom = static_cast<char*>(::operator new(fourlane::kWorkerStackBytes, std::align_val_t{16}, std::nothrow));
  return bottom == nullptr ? nullptr : bottom + fourlane::kWorkerStackBytes;
}

EMSCRIPTEN_KEEPALIVE void fourlane_worker_main(int index) {
  for (uint32_t epoch = 0; !pool.stopping;) {
    epoch = fourlane::await_epoch_after(epoch);
    if (epoch % 2 == 0) continue;
    ++pool.inside;
    if (pool.epoch == epoch) fourlane::claim_chunks(index);
    --pool.inside;
  }
}

EMSCRIPTEN_KEEPALIVE void fourlane_set_threads(int count) {
  pool.threads = std::clamp(count, 1, fourlane::kMaxThreads);
  pool.stopping = count == 0;
  pool.epoch += 2;
  fourlane::wake_workers();
}

#endif
