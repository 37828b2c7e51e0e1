import * as fourlane from 'fourlane';
import * as linalg from 'fourlane/linalg';
import { solve } from '../../compute.mjs';

export async function GET() {
  return Response.json(await solve(fourlane, linalg, { threads: 2 }).catch(({ name, message }) => ({ name, message })));
}
