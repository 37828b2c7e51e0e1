import { FourlaneError } from '../index.js';

/** A matrix has no answer to what was asked of it, as when it is singular. */
export class LinAlgError extends FourlaneError {
  override name = 'LinAlgError';

  /** @param batchIndex Which matrix it is, counted through the flattened batch axes; 0 where there are none. */
  constructor(
    message: string,
    readonly batchIndex = 0,
  ) {
    super(message);
  }
}
