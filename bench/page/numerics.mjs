// Puts results in the form in which they are compared, without the signs that a factorization leaves open.

const magnitudes = (values) => Array.from(values, Math.abs);

/** A result's parts (Q and R; values and vectors; U, S and Vh) as one list. A lone part has no open sign. */
export const comparable = (parts) => (parts.length === 1 ? parts[0] : parts.flatMap(magnitudes));

export const interleaved = (real, imaginary) => Array.from(real).flatMap((value, at) => [value, imaginary[at]]);
