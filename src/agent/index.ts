// The entry point `talkspan/agent`.

export { adapt, type Intent, type Plan, type Situation } from './adapt.ts';
export { respond, type Assistant, type DeviceControl, type Dialogue, type Voice } from './assistant.ts';
export { loadDialogue } from './dialogue.ts';
export { Earshot, type EarshotOptions, type WakeSituation } from './earshot.ts';
export { espeakVoice } from './espeak.ts';
export type { WakeContext } from './pause.ts';
export { loadRules, type Adaptation, type Condition, type Rules } from './rules.ts';
export { toSsml } from './ssml.ts';
