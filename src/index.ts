/**
 * Everything in `talkspan/core`, and what needs Node: replaying recordings, and sinks.
 *
 * @module talkspan
 */

export * from './core.ts';

export { replayJoined, type JoinedRecording } from './recordings/join.ts';
export { findRecordings } from './recordings/discovery.ts';
export { replay, type ReplayOptions } from './recordings/replay.ts';

export { csvSink } from './sinks/csv.ts';
export { audacitySink } from './sinks/exports/audacity.ts';
export { eafSink } from './sinks/exports/eaf.ts';
export { rapidsSink } from './sinks/exports/rapids.ts';
export { rttmSink } from './sinks/exports/rttm.ts';
export { textGridSink } from './sinks/exports/textgrid.ts';
export { jsonlSink } from './sinks/jsonl.ts';
export { pinoSink } from './sinks/pino.ts';
export { writeTo, type Sink } from './sinks/sink.ts';
export { tableSink } from './sinks/table.ts';
