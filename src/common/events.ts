/** The version of the event format, which each `begin` event holds in `schema`. */
export const SCHEMA_VERSION = 1;

/** The classes of a window, in the order of the model's outputs. */
export const LABELS = ['conversation', 'other_speech', 'ambient'] as const;
/** The speaker roles, in the order of the model's outputs. */
export const SPEAKERS = ['wearer', 'partner', 'background'] as const;
/** The acoustic settings of a conversation, in the order of the model's outputs. */
export const SETTINGS = ['outdoor', 'bar', 'office_or_shop', 'other'] as const;
/** The bundled context model's classes for a second with no live speech, in the order of its outputs. */
export const CONTEXTS = [
  'crowd',
  'applause',
  'laughter',
  'typing',
  'door',
  'silence',
  'television',
  'walk',
  'other',
] as const;

/** The class of a window: one of {@link LABELS}. */
export type Label = (typeof LABELS)[number];
/** A speaker role: the wearer, a conversation partner, or a voice outside the conversation. */
export type Speaker = (typeof SPEAKERS)[number];
/** The acoustic setting of a conversation: one of {@link SETTINGS}. */
export type Setting = (typeof SETTINGS)[number];
/** A label of the bundled context model: one of {@link CONTEXTS}, or `speech` if a person present is speaking. */
export type Context = (typeof CONTEXTS)[number] | 'speech';
/**
 * Why an interval has no audio: a gate closed the microphone (`gated`), the pipeline fell behind (`dropped`), the
 * device's link was down (`disconnected`), the input was muted (`muted`), or the source has no samples (`missing`).
 */
export type GapReason = 'gated' | 'dropped' | 'disconnected' | 'muted' | 'missing';

/** Seconds from the start of the timeline. */
export interface Span {
  start: number;
  end: number;
}

interface Event<Type extends string> {
  type: Type;
  /** The path as given, or the device. */
  source: string;
  /** The clock time of `start`, in ISO 8601 with its offset, when that is known. */
  at?: string;
  /** From `talkspan sync`: the event's number among all the events of its watch, counted from 1. */
  sequence?: number;
}

/** The first event of a timeline. It identifies the model and the options that produced the later events. */
export interface BeginEvent extends Event<'begin'> {
  /** The value of {@link SCHEMA_VERSION} in the release that wrote the event. */
  schema: number;
  /** A hash of the model's weights and manifest. */
  model: string;
  /** The release that produced the events. */
  version?: string;
  /** Every option that affects the results, by its name in the library. */
  options?: Record<string, unknown>;
  /** The zone of the clock times, if there are any. */
  timezone?: string;
  /** The participant's name. Only a batch sets it. */
  participant?: string;
}

/** The class of one 30 s window. */
export interface WindowEvent extends Event<'window'>, Span {
  label: Label;
  /** The probability of each class, from 0 to 1. */
  scores: Record<Label, number>;
  /** The duration of the audio that was analyzed in the window, which excludes gaps. */
  heardSeconds: number;
}

/** The probability that each speaker role is talking in one 100 ms frame. */
export interface FrameEvent extends Event<'frame'>, Span {
  scores: Record<Speaker, number>;
}

/** An interval in which one speaker role talks. */
export interface TurnEvent extends Event<'turn'>, Span {
  speaker: Speaker;
  /** The mean probability, over its frames, that this kind of speaker is talking. `turns` always gives it. */
  score?: number;
}

/** The speaker role that is available without delay. Partners and background voices are both `other`. */
export type ProvisionalSpeaker = 'wearer' | 'other';

/** The onset of speech. It is provisional: `turn` is the final result. */
export interface SpeechStartEvent extends Event<'speech_start'> {
  start: number;
  speaker: ProvisionalSpeaker;
}

/** The speech that the last `speech_start` announced has ended. */
export interface SpeechEndEvent extends Event<'speech_end'>, Span {
  speaker: ProvisionalSpeaker;
}

/** In a joined timeline, the file and the position in it that `start` maps to. */
export interface RecordingEvent extends Event<'recording'> {
  start: number;
  path: string;
  /** Seconds from the start of the file. */
  offset: number;
}

/** Reports that a conversation is in progress. The `conversation` event with the same `id` follows when it ends. */
export interface ConversationStartEvent extends Event<'conversation_start'> {
  id: number;
  start: number;
}

/** A completed conversation, with its turn statistics. */
export interface ConversationEvent extends Event<'conversation'>, Span {
  id: number;
  turns: number;
  wearerSeconds: number;
  partnerSeconds: number;
  setting: Setting;
  substantive: boolean;
  engagement: 'high' | 'low';
}

/** The acoustic context of one second. */
export interface ContextEvent extends Event<'context'>, Span {
  /** A `Context`, unless the model was trained on labels of the user's own. */
  label: string;
  score: number;
  levelDbfs: number;
}

/** An interval of the timeline in which no audio was analyzed. */
export interface GapEvent extends Event<'gap'>, Span {
  reason: GapReason;
}

/** The last event of a timeline. */
export interface EndEvent extends Event<'end'> {
  /** The length of the timeline in seconds, including gaps. */
  duration: number;
  /** Present if the user stopped the run before the source ended. */
  interrupted?: true;
}

/** Any event that the pipeline emits. `type` is the discriminant. */
export type TalkspanEvent =
  | BeginEvent
  | WindowEvent
  | FrameEvent
  | SpeechStartEvent
  | SpeechEndEvent
  | TurnEvent
  | ConversationStartEvent
  | ConversationEvent
  | ContextEvent
  | RecordingEvent
  | GapEvent
  | EndEvent;

/** Every value of an event's `type`. */
export const EVENT_TYPES = [
  'begin',
  'window',
  'frame',
  'speech_start',
  'speech_end',
  'turn',
  'conversation_start',
  'conversation',
  'context',
  'recording',
  'gap',
  'end',
] as const satisfies TalkspanEvent['type'][];
