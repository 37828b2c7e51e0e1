add_extension()
# The flags of the core's kernels, which the top CMakeLists.txt explains.
target_compile_options(fourlane PRIVATE -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
  "SHELL:-mllvm -pre-RA-sched=source" "SHELL:-mllvm -disable-lsr")
