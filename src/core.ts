/**
 * The pipeline for any JavaScript runtime: operators, gates, contexts, sources and model loading. It imports no Node
 * module, so a bundler builds it for the web as it is.
 *
 * @module talkspan/core
 */

export { Clock } from './common/clock.ts';
export { InputError } from './common/errors.ts';
export type * from './common/events.ts';
export { CONTEXTS, EVENT_TYPES, LABELS, SCHEMA_VERSION, SETTINGS, SPEAKERS } from './common/events.ts';

export { configureRuntime, type RuntimeOptions } from './platform/configure.ts';

export type { Device, DeviceAbilities, MicrophoneRate, RateCommand } from './streams/device.ts';
export { iterate } from './streams/iterate.ts';
export type { AudioBlock, Signals, SignalsMessage, SourceMessage } from './streams/messages.ts';
export { pushSource, type PushSource, type PushSourceOptions } from './streams/push-source.ts';
export { source } from './streams/source.ts';
export { stage, type Actor, type StageOptions, type StageTiming } from './streams/stage.ts';

export { loadContextModel, type ContextModel } from './models/context-model.ts';
export type { Manifest } from './models/manifest.ts';
export { loadModel, type Model, type ModelOptions, type StreamingModel, type WindowModel } from './models/model.ts';
export type { Matrix } from './models/network.ts';

export { context, type ContextOptions } from './operators/context.ts';
export { conversations, type ConversationOptions } from './operators/conversations/conversations.ts';
export { detect, type DetectOptions } from './operators/detect.ts';
export { fft } from './operators/fft.ts';
export { fsd } from './operators/fsd.ts';
export { fusion, type FusionOptions } from './operators/fusion/fusion.ts';
export type * from './operators/messages.ts';
export { createPipeline, type PipelineInput, type PipelineOptions } from './operators/pipeline.ts';
export { resample } from './operators/resample.ts';
export { stamp, type EventClock } from './operators/stamp.ts';
export { turns, type TurnsMessage, type TurnOptions } from './operators/turns.ts';
export { window, type WindowOptions } from './operators/window.ts';

export { adaptivePolicy } from './operators/gate/adaptive.ts';
export {
  duringActivity,
  duringHours,
  offBody,
  onWifi,
  type ContextGate,
  type LocalClock,
  type SignalName,
} from './operators/gate/context.ts';
export { fixedPolicy } from './operators/gate/fixed.ts';
export { betweenSamples } from './operators/gate/sampling.ts';
export { gate } from './operators/gate/gate.ts';
export type { GateOptions } from './operators/gate/options.ts';
export type { GateFrame, GatePolicy, RateSchedule } from './operators/gate/policy.ts';
