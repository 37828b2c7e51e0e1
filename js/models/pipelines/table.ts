// Every task, by its name.
import type { Whisper } from '../speech/whisper.js';
import type { Bert } from '../text/bert.js';
import type { CausalLM } from '../text/causal-lm.js';
import type { Seq2SeqLM } from '../text/seq2seq-lm.js';
import type { ResNet } from '../vision/resnet.js';
import type { ViT } from '../vision/vit.js';
import { type RecognizeSpeech, speechRecognition } from './automatic-speech-recognition.js';
import { type ExtractFeatures, featureExtraction } from './feature-extraction.js';
import { type FillMask, fillMask } from './fill-mask.js';
import { type AnswerQuestions, questionAnswering } from './question-answering.js';
import {
  type ClassifyImage,
  type ExtractImageFeatures,
  imageClassification,
  imageFeatureExtraction,
} from './images.js';
import type { Task } from './task.js';
import { type ClassifyText, textClassification } from './text-classification.js';
import { type GenerateText, textGeneration } from './text-generation.js';
import { type RankTexts, textRanking } from './text-ranking.js';
import { text2textGeneration } from './text2text-generation.js';
import { type ClassifyTokens, tokenClassification } from './token-classification.js';

/** For each task, the kind of model that does it, and its pipeline's signature. */
export interface Tasks {
  /** Turns each text into a vector. */
  'feature-extraction': Does<Bert, ExtractFeatures>;
  /** Names the class of a text, or of a pair of texts. */
  'text-classification': Does<Bert, ClassifyText>;
  /** Orders passages by how well they answer a query. */
  'text-ranking': Does<Bert, RankTexts>;
  /** Finds entities, such as people and places. */
  'token-classification': Does<Bert, ClassifyTokens>;
  /** Finds the answer to a question in a context. */
  'question-answering': Does<Bert, AnswerQuestions>;
  /** Guesses a masked token. */
  'fill-mask': Does<Bert, FillMask>;
  /** Continues a text, or answers a conversation. */
  'text-generation': Does<CausalLM, GenerateText>;
  /** Writes one text in answer to another: a translation or a summary, say. */
  'text2text-generation': Does<Seq2SeqLM, GenerateText<string>>;
  /** Writes down what is said. */
  'automatic-speech-recognition': Does<Whisper, RecognizeSpeech>;
  /** Names what a picture shows. */
  'image-classification': Does<ViT | ResNet, ClassifyImage>;
  /** Turns a picture into a vector. */
  'image-feature-extraction': Does<ViT | ResNet, ExtractImageFeatures>;
}

/** A row of `Tasks`. */
export interface Does<Kind, Call> {
  /** The kind of model. */
  model: Kind;
  /** The pipeline's signature. */
  call: Call;
}

/** @internal */
export const TASKS: { [Name in keyof Tasks]: Task<Tasks[Name]['model'], Tasks[Name]['call']> } = {
  'feature-extraction': featureExtraction,
  'text-classification': textClassification,
  'text-ranking': textRanking,
  'token-classification': tokenClassification,
  'question-answering': questionAnswering,
  'fill-mask': fillMask,
  'text-generation': textGeneration,
  'text2text-generation': text2textGeneration,
  'automatic-speech-recognition': speechRecognition,
  'image-classification': imageClassification,
  'image-feature-extraction': imageFeatureExtraction,
};
