import type {
  ContextEvent,
  ConversationEvent,
  ConversationStartEvent,
  GapEvent,
  ProvisionalSpeaker,
  TalkspanEvent,
  TurnEvent,
  WindowEvent,
} from '../common/events.ts';

/** What the events so far say of the present. A field is null until an event sets it. */
export interface EventState {
  /** The hash of the model. */
  model: string | null;
  /** Who is speaking now. It needs the option `speech`, and is null after a gap or the end. */
  speaking: ProvisionalSpeaker | null;
  /** The conversation in progress. */
  conversation: ConversationStartEvent | null;
  /** Whether the source reached its end, as opposed to still running, failing or being interrupted. */
  finished: boolean;
  lastConversation: ConversationEvent | null;
  lastWindow: WindowEvent | null;
  lastTurn: TurnEvent | null;
  lastContext: ContextEvent | null;
  lastGap: GapEvent | null;
}

export const INITIAL_STATE: Readonly<EventState> = {
  model: null,
  speaking: null,
  conversation: null,
  finished: false,
  lastConversation: null,
  lastWindow: null,
  lastTurn: null,
  lastContext: null,
  lastGap: null,
};

/** Returns the state after one more event. */
export function applyEvent(state: EventState, event: TalkspanEvent): EventState {
  switch (event.type) {
    case 'begin':
      return { ...state, model: event.model, speaking: null, conversation: null, finished: false };
    case 'speech_start':
      return { ...state, speaking: event.speaker };
    case 'speech_end':
      return state.speaking === event.speaker ? { ...state, speaking: null } : state;
    case 'window':
      return { ...state, lastWindow: event };
    case 'turn':
      return { ...state, lastTurn: event };
    case 'context':
      return { ...state, lastContext: event };
    case 'gap':
      return { ...state, speaking: null, lastGap: event };
    case 'conversation_start':
      return { ...state, conversation: event };
    case 'conversation':
      return { ...state, conversation: null, lastConversation: event };
    case 'end':
      return { ...state, speaking: null, conversation: null, finished: !event.interrupted };
    default:
      return state;
  }
}
