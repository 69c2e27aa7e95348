import { hash, randomBytes } from 'node:crypto';
import {
  appendFileSync,
  constants,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  type WriteFileOptions,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Writable } from 'node:stream';
import { describeError } from '../common/errors.ts';

// The calls are synchronous because a study has many thousands of small files, and asynchronous calls cost more than
// writing one.

/** The mode of a file that holds a person's data. */
export const PRIVATE_FILE_MODE = 0o600;
/** The mode of a directory that holds a person's data. */
export const PRIVATE_DIRECTORY_MODE = 0o700;

const BUFFER_CHARACTERS = 2 ** 16;

export interface AtomicFileOptions {
  /** Whether only the owner can read the file, and the directories that are created for it. The default is true. */
  isPrivate?: boolean;
  /** Whether the content is flushed to the storage device before the rename. The default is true. */
  isDurable?: boolean;
  /** Holds the temporary file, and must be on the same file system. The default is the file's own directory. */
  temporaryDirectory?: string;
}

/**
 * A file that appears complete or not at all: its content goes to a temporary file, which `commit` renames. Declare
 * it with `using`, so that the temporary file is removed if `commit` is not reached.
 *
 * Missing directories are created. A symbolic link is followed, and a device or pipe is written directly. Every
 * method throws an error that starts with `cannot write to PATH`.
 */
export class AtomicFile implements Disposable {
  readonly path: string;
  private readonly options: Required<AtomicFileOptions>;
  private readonly targetPath: string;
  /** Equals `targetPath` for a device or pipe. */
  private readonly temporaryPath: string;
  private bufferedText = '';

  constructor(path: string, options: AtomicFileOptions = {}) {
    this.path = path;
    const stats = this.wrapErrors(() => statSync(path, { throwIfNoEntry: false }));
    this.targetPath = stats?.isFile() ? realpathSync.native(path) : path;
    this.options = { isPrivate: true, isDurable: true, temporaryDirectory: dirname(this.targetPath), ...options };
    const temporaryName = `${getTemporaryPrefix(path)}${randomBytes(6).toString('hex')}.tmp`;
    this.temporaryPath = stats && !stats.isFile() ? path : join(this.options.temporaryDirectory, temporaryName);
    this.createDirectory(dirname(this.temporaryPath));
    const mode = this.options.isPrivate ? PRIVATE_FILE_MODE : undefined;
    this.wrapErrors(() => appendFileSync(this.temporaryPath, '', { mode }));
  }

  /** Appends content. Text is buffered, and encoded as UTF-8. */
  write(content: string | Uint8Array): void {
    if (typeof content === 'string') this.bufferedText += content;
    if (typeof content !== 'string' || this.bufferedText.length >= BUFFER_CHARACTERS) this.flushBuffer();
    if (typeof content !== 'string') this.append(content);
  }

  /** Returns a stream that calls `write`. Ending the stream does not commit the file. */
  createStream(): Writable {
    return new Writable({
      decodeStrings: false,
      write: (content: string | Uint8Array, _, callback) => {
        try {
          this.write(content);
        } catch (error) {
          return callback(error as Error);
        }
        callback();
      },
    });
  }

  /** Writes the buffered text. Flushing several files before any is committed makes a full disk replace none. */
  flush(): void {
    this.flushBuffer();
  }

  /** Replaces the file at `path`, or at `otherPath` if that is given, with what was written. */
  commit(otherPath?: string): void {
    const isDirect = this.temporaryPath === this.targetPath;
    this.flushBuffer(this.options.isDurable && !isDirect);
    if (isDirect) return;
    const targetPath = otherPath ?? this.targetPath;
    this.createDirectory(dirname(targetPath));
    this.wrapErrors(() => renameSync(this.temporaryPath, targetPath));
  }

  [Symbol.dispose](): void {
    if (this.temporaryPath !== this.targetPath) rmSync(this.temporaryPath, { force: true });
  }

  private flushBuffer(shouldSync = false): void {
    this.append(this.bufferedText, shouldSync);
    this.bufferedText = '';
  }

  private append(content: string | Uint8Array, shouldSync = false): void {
    // Without O_CREAT, a temporary file that another process removed is an error, and never a truncated result.
    const flag = constants.O_WRONLY | constants.O_APPEND;
    const options = { flag, flush: shouldSync } as unknown as WriteFileOptions;
    this.wrapErrors(() => appendFileSync(this.temporaryPath, content, options));
  }

  private createDirectory(directory: string): void {
    const mode = this.options.isPrivate ? PRIVATE_DIRECTORY_MODE : undefined;
    this.wrapErrors(() => mkdirSync(directory, { recursive: true, mode }));
  }

  private wrapErrors<Result>(operation: () => Result): Result {
    try {
      return operation();
    } catch (cause) {
      throw new Error(`cannot write to ${this.path}: ${describeError(cause)}`, { cause });
    }
  }
}

/**
 * Replaces a file with `content`, as {@link AtomicFile} does. An existing file is unchanged if this throws.
 *
 * @param content - The whole content, or its chunks in order.
 */
export function writeFileAtomically(
  path: string,
  content: string | Uint8Array | Iterable<string | Uint8Array>,
  options?: AtomicFileOptions,
): void {
  using file = new AtomicFile(path, options);
  for (const chunk of typeof content === 'string' || content instanceof Uint8Array ? [content] : content) {
    file.write(chunk);
  }
  file.commit();
}

/** Removes the temporary files that a killed process left in `temporaryDirectory` while it wrote any of `paths`. */
export function removeTemporaryFiles(temporaryDirectory: string, paths: readonly string[]): void {
  const prefixes = paths.map(getTemporaryPrefix);
  for (const name of readdirSync(temporaryDirectory)) {
    if (prefixes.some((prefix) => name.startsWith(prefix))) rmSync(join(temporaryDirectory, name), { force: true });
  }
}

function getTemporaryPrefix(path: string): string {
  return `.${basename(path).slice(0, 32)}-${hash('sha256', resolve(path)).slice(0, 12)}-`;
}
