import { globSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { writeFileAtomically } from '../../io/atomic-file.ts';

const KEY_SUFFIX = '.key';

/** Returns the directory of what this user's account stores about watches. */
export const getWatchDirectory = (): string =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'talkspan', 'watches');

/** Returns the key of each paired watch, by the watch's ID. */
export function loadPairingKeys(): Map<string, Buffer> {
  const directory = getWatchDirectory();
  const entries = globSync(`*${KEY_SUFFIX}`, { cwd: directory }).map((name) => {
    const path = join(directory, name);
    const hex = readFileSync(path, 'utf8').trim();
    if (!/^[0-9a-f]{64}$/.test(hex))
      throw new InputError(path, 'expected 64 hexadecimal digits; delete it and pair again');
    return [basename(name, KEY_SUFFIX), Buffer.from(hex, 'hex')] as const;
  });
  return new Map(entries);
}

/** Stores a watch's key, readable only by this user. */
export function savePairingKey(watchId: string, key: Buffer): void {
  writeFileAtomically(join(getWatchDirectory(), watchId + KEY_SUFFIX), `${key.toString('hex')}\n`);
}
