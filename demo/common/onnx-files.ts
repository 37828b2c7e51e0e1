import { problem } from './problem.js';

/** A model and the files that may hold its external data. Another `id` means that they have changed. */
export interface OnnxFiles {
  id: number;
  model: File;
  data: File[];
}

/** The heading of the problem that a model's external data has not come. */
export const MISSING_DATA = 'A file is missing';

/** The model is the file that is named so. Data that comes alone joins the model that waits for it. */
export function sortFiles(brought: File[], waiting?: OnnxFiles): Omit<OnnxFiles, 'id'> {
  const models = brought.filter(({ name }) => /\.onnx$/i.test(name));
  if (models.length > 1) throw problem('One model at a time', `These are ${models.length} .onnx files. Choose one.`);
  if (models.length === 0 && waiting) {
    const kept = waiting.data.filter(({ name }) => !brought.some((file) => file.name === name));
    return { model: waiting.model, data: [...kept, ...brought] };
  }
  const model = models[0] ?? brought[0];
  return { model, data: brought.filter((file) => file !== model) };
}
