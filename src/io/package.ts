import { createRequire } from 'node:module';
import { join } from 'node:path';
import { getPackageDirectory } from '../platform/node.ts';

const require = createRequire(import.meta.url);

/** Returns the absolute path of a file in the installed package. */
export const resolvePackagePath = (path: string): string => join(getPackageDirectory(), path);

export const { peerDependencies: PEER_VERSIONS } = require(resolvePackagePath('package.json')) as {
  peerDependencies: Record<string, string>;
};

/** An optional peer dependency is not installed. The message gives the install command. */
export class MissingPeerError extends Error {
  override readonly name = 'MissingPeerError';
}

/**
 * Checks that optional peer dependencies are installed, before the code that imports them is loaded.
 *
 * @param feature - The subject of the error message, such as `the MQTT sink`.
 * @throws {@link MissingPeerError} if any of `packageNames` cannot be resolved.
 */
export function assertPeersInstalled(feature: string, ...packageNames: string[]): void {
  const missing = packageNames.filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  const specifiers = missing.map((name) => `${name}@${PEER_VERSIONS[name].replace(/^\^(\d+)\..*/, '$1')}`);
  throw new MissingPeerError(`${feature} needs ${missing.join(' and ')}; run "npm install ${specifiers.join(' ')}"`);
}

function isInstalled(packageName: string): boolean {
  try {
    require.resolve(packageName);
    return true;
  } catch (error) {
    // A package that exports only ES modules is installed, but cannot be resolved by `require`.
    return (error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND';
  }
}
