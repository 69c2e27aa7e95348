// The entry point of pipeline.mjs, the part of the bundle that runs on any V8.
export { runDetector } from './detector.ts';
export { createEngine as default, pruneEngine, recordSnapshot } from './engine.ts';
