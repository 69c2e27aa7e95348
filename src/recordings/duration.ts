import { iterate } from '../streams/iterate.ts';
import { replay } from './replay.ts';
import { getMessageEnd } from './trim.ts';

/**
 * Returns the approximate duration of a recording, in seconds. It is decoded only if it declares none.
 *
 * @throws InputError if it cannot be read.
 */
export async function readDuration(path: string): Promise<number> {
  let declaredSeconds: number | undefined;
  let decodedSeconds = 0;
  const messages = replay(path, { onDuration: (seconds) => (declaredSeconds = seconds), onWarning() {} });
  for await (const message of iterate(messages)) {
    if (declaredSeconds !== undefined) return declaredSeconds;
    decodedSeconds = getMessageEnd(message);
  }
  return decodedSeconds;
}
