import { statSync } from 'node:fs';
import { describeError } from '../../common/errors.ts';
import { hasAudioExtension } from '../../recordings/discovery.ts';
import { isDatabasePath, openEventFile } from '../../sinks/event-file.ts';
import { createFileSink, jsonlFileSink } from '../../sinks/file.ts';
import { FORMATS, inferFormat, type FormatName } from '../../sinks/formats.ts';
import type { Sink } from '../../sinks/sink.ts';

export interface OutputOptions {
  format?: FormatName;
  out?: string;
}

export const selectFormat = ({ format, out }: OutputOptions): FormatName =>
  format ?? inferFormat(out ?? '') ?? (!out && process.stdout.isTTY ? 'table' : 'jsonl');

/** The reader of standard output has closed it. */
export class BrokenPipeError extends Error {
  constructor() {
    super('the reader closed the pipe');
  }
}

/** Whether writing to `out` could destroy a recording, by its name or because it is one of `inputs`. */
export function wouldOverwriteAudio(out: string, inputs: readonly string[]): boolean {
  const getFileId = (path: string): string | undefined => {
    const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
    return stats?.isFile() ? `${stats.dev} ${stats.ino}` : undefined;
  };
  const outputId = getFileId(out);
  return hasAudioExtension(out) || (outputId !== undefined && inputs.some((input) => getFileId(input) === outputId));
}

/**
 * Opens the output of `detect`. A file is replaced at the first event, so a run that reads nothing leaves it as it was.
 *
 * @throws Error if `out` is a database.
 */
export async function openOutput({ format, out }: OutputOptions): Promise<Sink> {
  if (out && isDatabasePath(out)) throw new Error(`--out ${out} names a database; expected a text file`);
  const createSink = await FORMATS[selectFormat({ format, out })].load();
  const openSink = (): Sink =>
    out
      ? createFileSink(openEventFile(out, 'replace'), (file) => createSink(file, {}))
      : createSink(process.stdout, {});
  return mapErrors(openSink, (cause) => {
    return new Error(`cannot write to ${out ?? 'standard output'}: ${describeError(cause)}`, { cause });
  });
}

/**
 * Opens the output of `listen`, whose events cannot be computed again. JSON Lines are appended to a file.
 *
 * @throws Error if `out` has content, and either it or the format is not JSON Lines.
 */
export async function openLiveOutput({ format, out }: OutputOptions): Promise<Sink> {
  const formatName = selectFormat({ format, out });
  const createSink = await FORMATS[formatName].load();
  if (out && formatName === 'jsonl') return jsonlFileSink(out);
  if (out) return createFileSink(openEventFile(out, 'create'), (file) => createSink(file, {}));
  // Node writes synchronously to a terminal, so one that is paused would block every sink. There is no public switch.
  for (const stream of process.platform === 'win32' ? [] : [process.stdout, process.stderr]) {
    if (stream.isTTY) (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(false);
  }
  return mapErrors(
    () => createSink(process.stdout, {}),
    (error) => error,
  );
}

/** Opens a sink at its first event. EPIPE becomes a {@link BrokenPipeError}, and other errors go through `mapError`. */
function mapErrors(openSink: () => Sink, mapError: (error: Error) => Error): Sink {
  let sink: Sink | undefined;
  const rethrow = (error: unknown): never => {
    throw (error as NodeJS.ErrnoException).code === 'EPIPE' ? new BrokenPipeError() : mapError(error as Error);
  };
  return {
    write(event) {
      try {
        return (sink ??= openSink()).write(event)?.then(undefined, rethrow);
      } catch (error) {
        return rethrow(error);
      }
    },
    close: () => Promise.try(() => sink?.close?.()).catch(rethrow),
  };
}
