# An extension is a folder here with a CMakeLists.txt. It becomes a module of its own that works in the core's memory:
#
#   0          256 KiB                  1 MiB
#   | its stack |      the core's stack | a page of static data for each extension | the core's data | the heap
#
# So it is linked at fixed addresses like any program, and holds nothing on the heap between calls. Its stack is the far
# end of the core's, where an overflow traps. The core runs on a quarter of its own on every worker.
set(core_stack_bytes 1048576)
set(extension_stack_bytes 262144)
set(extension_data_bytes 65536)

file(GLOB extensions CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*/CMakeLists.txt)
list(TRANSFORM extensions REPLACE "/.*" "")
list(LENGTH extensions extension_count)
math(EXPR core_data_start "${core_stack_bytes} + ${extension_count} * ${extension_data_bytes}")

# Makes the target `fourlane` of the sources in the calling folder.
function(add_extension)
  list(FIND extensions ${FOURLANE_EXTENSION} slot)
  math(EXPR data_start "${core_stack_bytes} + ${slot} * ${extension_data_bytes}")
  math(EXPR data_end "${data_start} + ${extension_data_bytes}")

  file(GLOB own_sources CONFIGURE_DEPENDS *.cpp)
  add_executable(fourlane ${own_sources} ${PROJECT_SOURCE_DIR}/src/extensions/extension.cpp)
  set_target_properties(fourlane PROPERTIES SUFFIX .wasm RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_compile_definitions(fourlane PRIVATE NDEBUG)
  # conda-forge pairs Emscripten with other versions of LLVM and Binaryen than it expects.
  set(features -Wno-version-check -O2 -msimd128)
  target_compile_options(fourlane PRIVATE ${features} -fno-exceptions -fno-rtti -fno-threadsafe-statics)
  target_link_options(fourlane PRIVATE
    ${features}
    --no-entry
    # Nothing throws, but this picks the standard libraries that the core has already had built.
    -fwasm-exceptions
    -sIMPORTED_MEMORY
    -sALLOW_MEMORY_GROWTH
    -sMAXIMUM_MEMORY=4GB
    # extension.cpp has the allocator.
    -sMALLOC=none
    -sEXPORTED_FUNCTIONS=_emscripten_stack_get_current,__emscripten_stack_restore
    -sSTACK_SIZE=${extension_stack_bytes}
    -Wl,--stack-first
    -Wl,--global-base=${data_start}
    # The link fails if the static data outgrows its page.
    -sINITIAL_MEMORY=${data_end}
  )
endfunction()
