// What passes between the page and its workers.

/** How far a task has come. Without `share`, the end is not known. */
export interface Progress {
  label: string;
  share?: number;
}

/** What a task can do while it runs. */
export interface Context<Update = never> {
  /** Aborted when the visitor cancels. */
  signal: AbortSignal;
  progress(progress: Progress): void;
  /** Tells the visitor of something that does not stop the task. */
  notice(text: string): void;
  /** Hands the page a part of the result. */
  update(update: Update): void;
  /** Lets other messages in, and throws if one of them cancelled the task. */
  breathe(): Promise<void>;
}

/** How the page follows and cancels a task. */
export interface Watch<Update = never> {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  onNotice?(text: string): void;
  onUpdate?(update: Update): void;
}

export type Request = { id: number; task: string; argument: unknown } | { id: number; cancel: true };

/** An error's class does not survive the passage, so its name is sent as text. */
export type Reply = { id: number } & (
  | { progress: Progress }
  | { notice: string }
  | { started: true }
  | { update: unknown }
  | { result: unknown }
  | { error: { name: string; message: string } }
);
