import { ArgumentError, scope, ShapeError, type Tensor } from '../../index.js';
import {
  abortSignal,
  callback,
  flag,
  optionsOf,
  parseOptions,
  refuseSurplus,
  tensor,
  text,
} from '../../support/kinds.js';
import { show } from '../../support/values.js';
import { familyOf } from '../families/table.js';
import { whisper } from '../families/whisper.js';
import { loadGenerationSettings } from '../generation/defaults.js';
import { Repository } from '../hub/repository.js';
import { loadModel } from '../loading.js';
import { Model, type Trainable } from '../model.js';
import { buildWhisper, type WhisperNetwork } from '../networks/whisper.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import { type TokenIds, tokenTensor } from '../text/token-ids.js';
import { loadTokenizer } from '../tokenizer/files.js';
import type { AutoTokenizer } from '../tokenizer/tokenizer.js';
import type { Weights } from '../weights/weights.js';
import { isBlob, recordingOf } from './audio.js';
import { loadFeatureSettings, Spectrogram } from './features.js';
import { instructions, plainInstructions, specialTokens, TASK } from './prompt.js';
import { transcribe } from './transcription.js';
import type { AudioInput, TranscribeOptions, WhisperTranscript } from './types.js';
import type { SpeechDescription } from './window.js';

const OPTIONS = optionsOf<TranscribeOptions>({
  language: text,
  task: TASK,
  timestamps: flag,
  onProgress: callback,
  signal: abortSignal,
});

async function describe(repository: Repository): Promise<SpeechDescription> {
  const config = await repository.config('config.json', { required: true });
  const spec = familyOf({ whisper }, config).fromConfig(config);
  // transformers 5 saves a processor's parts in one file.
  const own = await repository.config('preprocessor_config.json');
  const extractor = own.has('feature_size')
    ? own
    : (await repository.config('processor_config.json')).section('feature_extractor');
  const features = await loadFeatureSettings(extractor, spec);
  const tokenizer = await loadTokenizer(repository, config);
  const settings = await loadGenerationSettings(repository, config, tokenizer);
  return { ...settings, spec, features, tokenizer, special: specialTokens(settings.defaults, config, tokenizer) };
}

/**
 * A model that writes down speech.
 *
 * @example
 * const whisper = await Whisper.load('openai/whisper-tiny', { weights: 'q8_0' });
 * const { text, language } = await whisper.transcribe(wavFile);
 */
export class Whisper extends Model {
  /** The model's own tokenizer. */
  readonly tokenizer: AutoTokenizer;
  /** The codes of the languages that it knows. */
  readonly languages: readonly string[];
  readonly #description: SpeechDescription;
  readonly #network: WhisperNetwork;

  private constructor(weights: Weights, description: SpeechDescription) {
    super(weights);
    const { languages } = description.special;
    this.tokenizer = description.tokenizer;
    this.languages = languages.size > 0 ? [...languages.keys()].sort() : ['en'];
    this.#description = description;
    weights.ledger.head = { kind: 'ConditionalGeneration' };
    this.#network = buildWhisper(description.spec, weights);
  }

  /** Loads a model to train, which has a `module`. */
  static load(source: ModelSource, options: ModelOptions & { trainable: true }): Promise<Trainable<Whisper>>;
  /** Loads a model's folder, by path, URL or Hugging Face id, and `fourlane/fft` with it. The caller deletes it. */
  static load(source: ModelSource, options?: ModelOptions, ...surplus: never[]): Promise<Whisper>;
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<Whisper> {
    checkModelOptions('Whisper.load', options, surplus);
    const repository = await Repository.open('Whisper.load', source, options);
    const description = await describe(repository);
    return loadModel(repository, description.spec.layout, (weights) => new Whisper(weights, description));
  }

  /** The log-mel features of the first 30 seconds, [1, mels, 3000]. Silence fills up a shorter recording. */
  preprocess(audio: Exclude<AudioInput, Blob>, ...surplus: never[]): Tensor {
    const op = 'Whisper.preprocess';
    refuseSurplus(op, surplus);
    if (isBlob(audio)) throw new ArgumentError(`${op}: a Blob cannot be read at once; pass await blob.arrayBuffer()`);
    const { features } = this.#description;
    const recording = recordingOf(op, audio);
    const most = Math.ceil((features.window * features.hop * recording.sampleRate) / features.sampleRate);
    const sound = new Spectrogram({ ...recording, length: Math.min(most, recording.length) }, features);
    return this.run(op, () => {
      const logMel = sound.logMel(sound.power(0, sound.frames));
      return sound.features(logMel, logMel.max().item());
    });
  }

  /** The logits of the token after each of `decoderIds`, [batch, tokens, vocabulary]. `features` are `preprocess`'s. */
  forward(features: Tensor, decoderIds: TokenIds, ...surplus: never[]): Tensor {
    const op = 'Whisper.forward';
    tensor.parse(features, op, 'features');
    refuseSurplus(op, surplus, 'it takes two');
    const { spec, features: settings } = this.#description;
    const { encoderSteps, remember, decode } = this.#network;
    return this.record(op, () => {
      const ids = tokenTensor(op, decoderIds, spec.context);
      const shape = [ids.shape[0], settings.mels, settings.window];
      if (String(features.shape) !== String(shape)) {
        throw new ShapeError(`${op}: features must have shape ${show(shape)}, not ${show(features.shape)}`);
      }
      const encoded = encoderSteps.reduce((x, step) => scope(() => step(x)), features.to('float32'));
      return decode(ids, { memories: remember(encoded) });
    });
  }

  /** What is said in a recording of any length. It reads its arguments at the call, and lets the event loop run. */
  async transcribe(
    audio: AudioInput,
    options: TranscribeOptions = {},
    ...surplus: never[]
  ): Promise<WhisperTranscript> {
    return this.transcriber('Whisper.transcribe', options, surplus)(audio)();
  }

  /** @internal Checks the options now, and each recording when it is given. The last call does the work. */
  transcriber(op: string, given: TranscribeOptions, surplus: unknown[]) {
    const options = { ...parseOptions(op, OPTIONS, given, surplus) };
    const description = this.#description;
    const run = <T>(step: () => T) => this.run(op, step);
    const { special, defaults } = description;
    const asked = {
      instructions: run(() => instructions(op, special, defaults, options)),
      plainInstructions: plainInstructions(special, defaults, options),
    };
    return (audio: AudioInput) => {
      const taken = isBlob(audio) ? audio : recordingOf(op, audio);
      return async () => {
        options.signal?.throwIfAborted();
        const recording = isBlob(taken) ? recordingOf(op, await taken.arrayBuffer()) : taken;
        const job = { ...description, ...asked, op, run, network: this.#network, signal: options.signal };
        return transcribe(job, new Spectrogram(recording, description.features), options);
      };
    };
  }
}
