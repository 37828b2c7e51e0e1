# scripts/build.mjs configures this once per WebAssembly build. Without Emscripten it builds the core and its tests.
cmake_minimum_required(VERSION 3.20)
project(fourlane LANGUAGES CXX)

option(FOURLANE_RELAXED "Use relaxed SIMD" OFF)
option(FOURLANE_THREADS "Share the memory with worker threads" OFF)
set(FOURLANE_EXTENSION "" CACHE STRING "The folder of src/extensions to build in place of the core")
set(FOURLANE_INCLUDES "" CACHE STRING "The headers of the libraries that the extension uses")
set(FOURLANE_SANITIZE "" CACHE STRING "Sanitizers of the native build, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp)
list(FILTER sources EXCLUDE REGEX ^src/extensions/)

include_directories(src)
# No contraction: the compiler must not choose where a multiply and an add round once.
add_compile_options(-Wall -Wextra -Werror -ffp-contract=off -fno-math-errno)
if(FOURLANE_THREADS)
  add_compile_definitions(FOURLANE_THREADS=1)
endif()

if(NOT EMSCRIPTEN)
  # -Wpsabi reports how vectors were passed by earlier compilers.
  add_compile_options(-Wno-psabi)
  if(FOURLANE_SANITIZE)
    add_compile_options(-g1 -fsanitize=${FOURLANE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${FOURLANE_SANITIZE})
  endif()
  find_package(Threads REQUIRED)
  list(FILTER sources EXCLUDE REGEX ^src/bindings/)
  add_library(fourlane_core STATIC ${sources})
  target_link_libraries(fourlane_core PUBLIC Threads::Threads)
  enable_testing()
  add_subdirectory(tests/native)
  return()
endif()

include(src/extensions/extensions.cmake)
if(FOURLANE_EXTENSION)
  add_subdirectory(src/extensions/${FOURLANE_EXTENSION})
  return()
endif()

# conda-forge pairs Emscripten with other versions of LLVM and Binaryen than it expects.
set(features -Wno-version-check -fwasm-exceptions -fno-rtti -msimd128)
if(FOURLANE_RELAXED)
  list(APPEND features -mrelaxed-simd)
endif()
if(FOURLANE_THREADS)
  # Not -pthread: js/runtime starts the workers, which need none of Emscripten's JavaScript.
  list(APPEND features -sSHARED_MEMORY -matomics)
endif()

add_compile_options(${features})
add_compile_definitions(NDEBUG EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
add_executable(fourlane)

# Adds the remaining sources whose folder matches, compiled with the options that follow.
function(add_layers name pattern)
  set(layers ${sources})
  list(FILTER layers INCLUDE REGEX "^src/(${pattern})/")
  list(FILTER sources EXCLUDE REGEX "^src/(${pattern})/")
  set(sources ${sources} PARENT_SCOPE)
  add_library(${name} OBJECT ${layers})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_precompile_headers(${name} PRIVATE scripts/precompiled.h)
  target_link_libraries(fourlane PRIVATE ${name})
endfunction()

# The fastest come first, because the linker keeps the first copy of an inline function.
# Kernels are vectorized and unrolled by hand; the compiler's attempts only add size.
# Engines emit instructions in the order they are given. LLVM's own order spills a register tile, and its strength
# reduction hides the constant offsets that a load could carry.
add_layers(kernels "kernels|simd|runtime" -O3 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
  "SHELL:-mllvm -pre-RA-sched=source" "SHELL:-mllvm -disable-lsr")
# Every call passes through these two.
add_layers(core "base|core" -Os)
add_layers(ops ".+" -Oz)

set(glue_library ${PROJECT_SOURCE_DIR}/js/runtime/loader/glue-library.js)
set_target_properties(fourlane PROPERTIES LINK_DEPENDS ${glue_library})
target_link_options(fourlane PRIVATE
  ${features}
  # Linking at -O3 would sort the functions by their calls, which parts those that gzip finds alike. So Binaryen gets
  # its level directly. Cutting the zeros out of static data, and inlining long functions, also cost more than they save.
  -O2
  -sBINARYEN_EXTRA_PASSES=-O3,--skip-pass=memory-packing,--one-caller-inline-max-function-size=30
  --no-entry
  --emit-symbol-map
  -lembind
  # Invokers are written at link time: quick calls, and no eval for a content security policy to forbid.
  -sEMBIND_AOT
  -sDYNAMIC_EXECUTION=0
  --js-library=${glue_library}
  -sWASM_BIGINT
  -sFILESYSTEM=0
  # js/runtime fetches, compiles and supplies the memory. One glue fits every build.
  -sMODULARIZE
  -sEXPORT_NAME=createCore
  -sENVIRONMENT=web$<$<BOOL:${FOURLANE_THREADS}>:,worker>
  -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory
  -sIMPORTED_MEMORY
  # TextDecoder refuses shared memory.
  -sTEXTDECODER=0
  -sSTACK_SIZE=${core_stack_bytes}
  # An overflow of the stack then traps, instead of overwriting static data.
  -Wl,--stack-first
  -Wl,--global-base=${core_data_start}
  -sINITIAL_MEMORY=2MB
  -sMAXIMUM_MEMORY=4GB
  -sALLOW_MEMORY_GROWTH
  # Memory never shrinks, so it grows by little more than is needed.
  -sMEMORY_GROWTH_GEOMETRIC_STEP=0.05
  -sMEMORY_GROWTH_GEOMETRIC_CAP=8MB
  -sABORTING_MALLOC=0
  # A worker sets its stack pointer with this.
  -sEXPORTED_FUNCTIONS=__emscripten_stack_restore,_malloc,_free
)
