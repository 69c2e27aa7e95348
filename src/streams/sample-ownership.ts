import type { Observable } from 'rxjs';
import type { SourceMessage } from './messages.ts';

/** Buffers that nothing will write to again. */
const immutableBuffers = new WeakSet<ArrayBufferLike>();

/** Sources whose blocks nothing but their direct subscriber can read. The result of any operator is not one. */
const exclusiveSources = new WeakSet<Observable<unknown>>();

/** Declares that a source allocates the blocks of each subscription, and keeps none. `detect` can then free them. */
export function markExclusive<Source extends Observable<unknown>>(source: Source): Source {
  exclusiveSources.add(source);
  return source;
}

export const isExclusive = (source: Observable<unknown>): boolean => exclusiveSources.has(source);

/** Declares that nothing will write to these samples again, which saves the pipeline a copy. */
export function markImmutable(samples: Float32Array): Float32Array {
  immutableBuffers.add(samples.buffer);
  return samples;
}

/**
 * Returns a message that can be queued: a block's samples are copied, since its source may reuse their buffer.
 *
 * @throws TypeError if the samples are not a `Float32Array`.
 */
export function takeOwnership(message: SourceMessage): SourceMessage {
  if (message.type !== 'audio') return message;
  const { samples, source } = message;
  // The tag, unlike `instanceof`, also recognizes an array from another realm.
  const typeName = Object.prototype.toString.call(samples).slice('[object '.length, -1);
  if (typeName !== 'Float32Array') {
    throw new TypeError(
      `${source}: a block's samples must be a Float32Array with values from -1 to 1, not ${typeName}`,
    );
  }
  return immutableBuffers.has(samples.buffer) ? message : { ...message, samples: markImmutable(samples.slice()) };
}
