// An Emscripten library, linked into the glue.
/* global addToLibrary, wasmTable */

// Once memory may pass 2 GB, Embind sends every call through a generic wrapper, to make returned pointers unsigned.
// This version wraps only the functions that return one.
addToLibrary({
  $getDynCaller__deps: ['$wasmTable'],
  $getDynCaller: (signature, pointer) => {
    const target = wasmTable.get(pointer);
    return signature[0] === 'p' ? (...args) => target(...args) >>> 0 : target;
  },
});

// Only numbers cross the border, so Embind's other types need not be downloaded. A leading = marks plain code.
for (const type of ['emval', 'memory_view', 'std_string', 'std_wstring']) {
  const name = `_embind_register_${type}`;
  addToLibrary({ [name]: '=() => {}', [`${name}__deps`]: [] });
}
