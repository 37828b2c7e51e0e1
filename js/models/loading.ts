// How every model comes by its weights: its adapter, its files, its claims, and then the module that trains them.
import type { Repository } from './hub/repository.js';
import { Adapter } from './tuning/adapter.js';
import { namingOf } from './tuning/checkpoint.js';
import { buildModule } from './tuning/module.js';
import type { WeightLayout } from './weights/layout.js';
import { Ledger } from './weights/ledger.js';
import { readStored } from './weights/reading.js';
import { Weights } from './weights/weights.js';

/** Loads a repository's tensors for `build`, which must claim them all. If anything fails, nothing stays alive. */
export async function loadModel<T>(
  repository: Repository,
  layout: WeightLayout,
  build: (weights: Weights) => T,
): Promise<T> {
  const { op, options } = repository;
  const { trainable = false } = options;
  const ledger = new Ledger(repository, layout);
  const isTuned = trainable || options.adapter !== undefined;
  const naming = isTuned && namingOf(ledger, op, trainable ? 'trainable' : 'adapter');
  const nn = trainable && (await import('../nn/index.js'));
  const weights = new Weights(op, ledger, isTuned, trainable);
  try {
    const adapter = naming
      ? await Adapter.load(repository, { ...layout, rename: (path) => layout.rename(naming.respell(path)) })
      : undefined;
    if (adapter) weights.own(adapter);
    await readStored(weights, repository);
    adapter?.replacements.forEach((tensor, name) => weights.replace(name, tensor, adapter.unties(name)));
    const model = build(weights);
    weights.finishClaims();
    adapter?.attach(ledger);
    if (nn) {
      weights.training = buildModule(op, nn, ledger, adapter);
      weights.own(weights.training.module);
    }
    await repository.rememberMissing();
    await adapter?.repository.rememberMissing();
    return model;
  } catch (error) {
    weights.delete();
    throw error;
  }
}
