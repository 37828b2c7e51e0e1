#pragma once

// What an extension's C++ may count on. js/support/extension.ts is the other side.
//
// - It runs on the caller's thread, and is handed the addresses of contiguous tensors.
// - `malloc` and `new` give scratch that counts in memory() and lasts at most until the call ends. They never return
//   null: without room the call is abandoned, with no destructor run, and its scratch is freed. It is not zeroed.
//   Each costs a call to JavaScript, and one above 16 KiB a new tensor as well.
// - There are no exceptions, so a failure is a returned value.
// - The standard library is there, but for what needs a system: files, clocks and threads.

/// Marks a function that TypeScript calls by this name.
#define FOURLANE_EXPORT(name) extern "C" [[clang::export_name(#name)]]

/// out += factor * a @ b, on the core's threads. Strides count elements, and `out` is row-major. As `malloc` does, it
/// abandons the call if there is no room.
extern "C" [[clang::import_module("core"), clang::import_name("addProduct")]] void core_add_product(
    int rows, int columns, int depth, double factor, const double* a, int a_row_stride, int a_column_stride,
    const double* b, int b_row_stride, int b_column_stride, double* out, int out_row_stride);
