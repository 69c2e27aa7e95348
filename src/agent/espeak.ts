import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Voice } from './assistant.ts';

/**
 * Speaks through espeak-ng. `say` rejects if that is not on the PATH, or cannot produce output.
 *
 * @param getOutputPath - If given, each utterance is written to the WAV file that it returns, and is not played.
 */
export function espeakVoice(getOutputPath?: () => string): Voice {
  return {
    async say({ ssml }) {
      const speaking = promisify(execFile)('espeak-ng', [
        '-m',
        '--stdin',
        ...(getOutputPath ? ['-w', getOutputPath()] : []),
      ]);
      // The exit status explains a failed write. `[[` would start espeak-ng's phoneme notation.
      speaking.child.stdin!.on('error', () => {}).end(ssml.replace(/\[(?=\[)/g, '[ '));
      const { stderr } = await speaking.catch((cause: NodeJS.ErrnoException) => {
        throw new Error(cause.code === 'ENOENT' ? 'espeak-ng is not on the PATH' : cause.message, { cause });
      });
      // espeak-ng exits with 0 even if it cannot write its file or open a loudspeaker.
      const [errorLine] = /^(error|can't).*/im.exec(stderr) ?? [];
      if (errorLine) throw new Error(`espeak-ng: ${errorLine}`);
    },
  };
}
