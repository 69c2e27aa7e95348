import { identity, type OperatorFunction } from 'rxjs';
import type { TalkspanEvent } from '../common/events.ts';
import type { SourceMessage } from '../streams/messages.ts';
import { isExclusive } from '../streams/sample-ownership.ts';
import { context, type ContextOptions } from './context.ts';
import { conversations, type ConversationOptions } from './conversations/conversations.ts';
import { fft } from './fft.ts';
import { fsd } from './fsd.ts';
import { fusion, type FusionOptions } from './fusion/fusion.ts';
import { resample } from './resample.ts';
import { turns, type TurnOptions } from './turns.ts';
import { window } from './window.ts';

/** The options of {@link detect}. */
export interface DetectOptions extends FusionOptions, TurnOptions, ConversationOptions, ContextOptions {
  /** Also emits a `context` event for every second. The default is false. */
  context?: boolean;
}

/**
 * The whole of detection: audio in, events out.
 *
 * @throws RangeError if `threshold` or `holdSeconds` is out of range.
 */
export function detect(options: DetectOptions = {}): OperatorFunction<SourceMessage, TalkspanEvent> {
  // Created now, so that an invalid option throws at once.
  const [fuse, groupTurns] = [fusion(options), conversations(options)];
  return (input) =>
    input.pipe(
      resample(options),
      window({ ...options, adaptiveSteps: true }),
      fft({ ...options, ownsSamples: isExclusive(input) }),
      options.context ? context(options) : identity,
      fsd(options),
      fuse,
      turns(options),
      groupTurns,
    );
}
