// The WAV reader uses Node's global `Buffer`. The build injects this export wherever that global is read.
export { Buffer } from 'buffer';
