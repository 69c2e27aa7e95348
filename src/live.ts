// The entry point `talkspan/live`. It is separate so that a program that only replays files does not load it.

export { Clock } from './common/clock.ts';

export { adbWatch } from './devices/adb.ts';
export { bleDevice, type BleOptions, type PairingOptions } from './devices/ble.ts';
export { Unavailable, type Connect, type Link, type Packet } from './devices/link.ts';
export { liveDevice, type LinkStatus, type LiveDevice, type LiveOptions } from './devices/live.ts';
export { microphone } from './devices/microphone.ts';
export { replayDevice, type ReplayDeviceOptions } from './devices/replay.ts';
export type { WatchOptions } from './devices/watch.ts';

export { gate } from './operators/gate/gate.ts';
export type { GateOptions } from './operators/gate/options.ts';
export { adaptivePolicy } from './operators/gate/adaptive.ts';
export { duringActivity, duringHours, offBody, onWifi, type ContextGate } from './operators/gate/context.ts';
export { fixedPolicy } from './operators/gate/fixed.ts';
export { betweenSamples } from './operators/gate/sampling.ts';
export type { RateSchedule, GateFrame, GatePolicy } from './operators/gate/policy.ts';
export { stamp } from './operators/stamp.ts';

export { Service, type ServiceOptions } from './service/service.ts';
export type { ServiceState } from './service/state.ts';
export type { SinkStatus } from './sinks/fan-out.ts';
export { openSink, type SinkOptions } from './sinks/open.ts';
export type { RetryOptions } from './sinks/queue.ts';
