/** A file's first bytes, each written as the character of that code. */
export const startOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, 64));

/** What often arrives in place of a file of any format, by the pattern of its `startOf`. */
export const WRONG_DOWNLOADS: [RegExp, string][] = [
  [/^$/, 'the file is empty'],
  [
    /^version https:\/\/git-lfs/,
    'this is a Git LFS pointer, not the file itself; run `git lfs pull`, or download it from its /resolve/ URL',
  ],
  [
    /^(\xef\xbb\xbf)?\s*<[!?a-z]/i,
    'this is an HTML or XML page, not the file itself; check the address ' +
      '(on Hugging Face use /resolve/, not /blob/), and whether the server wants a login',
  ],
  // eslint-disable-next-line no-control-regex
  [/^\x1f\x8b/, 'this is a gzip file; decompress it first'],
];
