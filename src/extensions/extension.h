#pragma once

// What an extension's C++ may count on. js/support/extension.ts is the other side.
//
// - It runs on the caller's thread, and is handed the addresses of contiguous tensors.
// - `malloc` and `new` give scratch that counts in memory() and lasts at most until the call ends. They never return
//   null: without room the call is abandoned, with no destructor run, and its scratch is freed.
// - There are no exceptions, so a failure is a returned value.
// - The standard library is there, but for what needs a system: files, clocks and threads.

/// Marks a function that TypeScript calls by this name.
#define FOURLANE_EXPORT(name) extern "C" [[clang::export_name(#name)]]

/// Marks the declaration of a function that the core exports by this name, with EMSCRIPTEN_KEEPALIVE. It must not
/// throw, and takes no pointer to a function, since each side has its own table.
#define FOURLANE_FROM_CORE(name) extern "C" [[clang::import_module("core"), clang::import_name(#name)]]
