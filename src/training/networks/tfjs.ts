import { createRequire } from 'node:module';
import util from 'node:util';
import type * as tfjs from '@tensorflow/tfjs-core';

export type Tfjs = typeof tfjs;

const HOW_TO_INSTALL =
  'training needs @tensorflow/tfjs-node, which detection does not. Install it beside talkspan with ' +
  '"npm install @tensorflow/tfjs-node@4.22.0", or see docs/training.md to build it without its download';

/** Loads TensorFlow, which is a peer dependency that only training needs. */
export function loadTfjs(): Tfjs {
  // One thread keeps a run repeatable, and leaves a core for the simulator.
  process.env.TF_NUM_INTRAOP_THREADS ??= '1';
  process.env.TF_NUM_INTEROP_THREADS ??= '1';
  process.env.TF_ENABLE_ONEDNN_OPTS ??= '1';
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2';
  // tfjs-node calls these two, which Node 23 removed.
  Object.assign(util, { isArray: Array.isArray, isNullOrUndefined: (value: unknown) => value == null });
  try {
    return createRequire(import.meta.url)('@tensorflow/tfjs-node') as Tfjs;
  } catch (cause) {
    throw new Error(`${HOW_TO_INSTALL} (${(cause as Error).message.split('\n')[0]})`, { cause });
  }
}
