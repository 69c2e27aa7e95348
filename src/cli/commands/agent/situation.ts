import type { Observable } from 'rxjs';
import type { Situation } from '../../../agent/adapt.ts';
import { Earshot } from '../../../agent/earshot.ts';
import { AFTER_WAKE_SECONDS, type PauseOptions } from '../../../agent/pause.ts';
import { InputError } from '../../../common/errors.ts';
import { createPipeline } from '../../../operators/pipeline.ts';
import type { SourceMessage } from '../../../streams/messages.ts';
import { replay } from '../../../recordings/replay.ts';
import { logFailure, logWarning } from '../../output/log.ts';
import { openSource, parseSource } from '../../options/sources.ts';

/** Provides the situation for each query. */
export interface SituationSource {
  getSituation(): Situation | Promise<Situation>;
  stop?(): void;
}

export function assumeSituation(label: string): SituationSource {
  const inConversation = label === 'conversation';
  return { getSituation: () => ({ inConversation, context: { label: inConversation ? 'silence' : label } }) };
}

/** Analyzes a recording up to its wake word, or a live source for as long as the agent runs. */
export async function monitorSource(
  name: string,
  wakeSeconds: number | undefined,
  options: PauseOptions,
): Promise<SituationSource> {
  const earshot = new Earshot(options);
  const analyzeAudio = (audio: Observable<SourceMessage>): Promise<void> =>
    createPipeline({ source: audio }, { ...options, onSourceMessage: (message) => earshot.observe(message) }).forEach(
      (event) => earshot.write(event),
    );

  const source = parseSource(name);
  if (source) {
    const stopped = new AbortController();
    analyzeAudio(await openSource(source, { signal: stopped.signal })).catch(logFailure);
    return { getSituation: () => earshot.situationAt(), stop: () => stopped.abort() };
  }
  await analyzeAudio(
    replay(name, { toSeconds: (wakeSeconds ?? Infinity) + AFTER_WAKE_SECONDS, onWarning: logWarning }),
  );
  if ((wakeSeconds ?? 0) > earshot.now)
    throw new InputError(name, `the recording ends at ${earshot.now} s, before the wake time of ${wakeSeconds} s`);
  return { getSituation: () => earshot.situationAt(wakeSeconds) };
}
