import type { OperatorFunction } from 'rxjs';
import { SCHEMA_VERSION, type BeginEvent } from '../../common/events.ts';
import { VERSION } from '../../common/version.ts';
import type { ContextModelOptions } from '../../models/context-model.ts';
import { resolveModel, type ModelOptions } from '../../models/model.ts';
import { stage, type Actor, type StageOptions } from '../../streams/stage.ts';
import { DEFAULT_HOLD_SECONDS, type ConversationOptions } from '../conversations/conversations.ts';
import type { FsdStep, FusionMessage, Marker } from '../messages.ts';
import { StreamingFusion, type TokenReport } from './streaming-fusion.ts';
import { WindowFusion } from './window-fusion.ts';

/** The options of {@link fusion}. */
export interface FusionOptions extends ModelOptions {
  /** The `conversation` score, from 0 to 1, from which a window is one. By default the highest score wins. */
  threshold?: number;
  /** Also emits provisional `speech_start` and `speech_end` events. The default is false. */
  speech?: boolean;
  /** @internal Receives a streaming model's results for each step, which a gate reads. */
  onTokens?: (report: TokenReport) => void;
}

/**
 * Decides who speaks in each frame and whether a conversation is going on, and classifies each window. It emits
 * `begin`, `window` and speech events, and predictions for `turns` and `conversations`.
 *
 * @throws RangeError if `threshold` is not between 0 and 1.
 */
export function fusion(options: FusionOptions & StageOptions = {}): OperatorFunction<FsdStep | Marker, FusionMessage> {
  const { threshold, speech = false } = options;
  if (threshold !== undefined && !(threshold > 0 && threshold < 1)) {
    throw new RangeError(`threshold must be between 0 and 1, not ${threshold}`);
  }
  const createActor = async (): Promise<Actor<FsdStep | Marker, FusionMessage>> => {
    const model = await resolveModel(options);
    const actor =
      model.kind === 'streaming'
        ? new StreamingFusion(model, threshold, speech, options.onTokens)
        : new WindowFusion(model, threshold, speech);
    let hasBegun = false;
    return {
      receive(message) {
        if (hasBegun) return actor.receive(message);
        hasBegun = true;
        const begin: BeginEvent = {
          type: 'begin',
          source: message.source,
          schema: SCHEMA_VERSION,
          model: model.hash,
          version: VERSION,
          options: describeOptions(options),
        };
        return Promise.resolve(actor.receive(message)).then((messages) => [begin, ...messages]);
      },
      flush: () => actor.flush(),
    };
  };
  return stage('fusion', createActor, options);
}

/** Returns the options of `detect` that affect its results, for the `begin` event. Those that are not set are left out. */
function describeOptions(
  options: FusionOptions & ConversationOptions & ContextModelOptions & { context?: boolean },
): BeginEvent['options'] {
  const { holdSeconds = DEFAULT_HOLD_SECONDS, threshold, context, contextModel } = options;
  return {
    holdSeconds,
    ...(threshold !== undefined && { threshold }),
    ...(context && contextModel && { contextModel: contextModel.hash }),
  };
}
