add_extension()
target_include_directories(fourlane SYSTEM PRIVATE ${FOURLANE_INCLUDES})
# Eigen reaches WebAssembly's SIMD through Emscripten's SSE headers.
target_compile_options(fourlane PRIVATE -msse2)
