// XLM-RoBERTa: RoBERTa with a SentencePiece vocabulary.
import type { EncoderFamily } from './family.js';
import { roberta } from './roberta.js';

export const xlmRoberta: EncoderFamily = { tokenizerClass: 'XLMRobertaTokenizer', fromConfig: roberta.fromConfig };
