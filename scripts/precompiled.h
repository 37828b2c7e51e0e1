// The standard headers that most of the core includes. Parsing them takes ten times as long as compiling a typical
// file, so the build and clang-tidy parse them once. Sources still include what they use.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>
