/** An error in words for a visitor. Its name is the heading. */
export const problem = (name: string, message: string): Error => Object.assign(new Error(message), { name });

/** After this long a silence, a download is called stalled. */
export const STALL_SECONDS = 4;
export const stalled = (label: string) => `${label}. Stalled: nothing is arriving. Still trying.`;

export const failedToStart = (): Error =>
  problem(
    'The page could not start computing',
    'A part of it did not arrive, or this browser is too old for it. Check the connection, and try again.',
  );
