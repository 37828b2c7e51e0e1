#pragma once

namespace fourlane::bindings {

/// What a call returns if it threw. It may be a true result too, so JavaScript then asks for the error.
inline constexpr int kFailed = -1;

/// Keeps the exception being handled for JavaScript to fetch, and returns kFailed.
int note_failure();

}  // namespace fourlane::bindings
