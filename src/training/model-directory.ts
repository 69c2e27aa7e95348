import { join } from 'node:path';
import { writeFileAtomically } from '../io/atomic-file.ts';
import { MANIFEST_FILE } from '../models/manifest.ts';

/** Writes a model's networks by file name, and then the manifest that lists them. */
export function writeModelDirectory(directory: string, networks: Record<string, Uint8Array>, manifest: object): void {
  const files = { ...networks, [MANIFEST_FILE]: `${JSON.stringify(manifest, null, 2)}\n` };
  for (const [name, content] of Object.entries(files))
    writeFileAtomically(join(directory, name), content, { isPrivate: false });
}
