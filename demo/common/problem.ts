/** An error in words for a visitor. Its name is the heading. */
export const problem = (name: string, message: string): Error => Object.assign(new Error(message), { name });

/** The heading of a problem that only a new worker gets over, since a browser remembers an import that failed. */
export const FAILED_TO_START = 'The page could not start computing';

export const failedToStart = (): Error =>
  problem(
    FAILED_TO_START,
    'A part of it did not arrive, or this browser is too old for it. Check the connection, and try again.',
  );
