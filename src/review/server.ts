import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { RequestContext } from '../io/http.ts';
import {
  HttpError,
  readJsonBody,
  startPageServer,
  type PageServer,
  type PageServerOptions,
} from '../io/page-server.ts';
import { CORRECTION_ACTIONS, findEditError } from '../results/corrections.ts';
import type { Interval } from '../results/intervals.ts';
import { readPeaks } from './audio.ts';
import { MAX_AUDIO_MS, type Change } from './protocol.ts';
import type { OpenParticipant, ReviewStudy } from './study.ts';
import { sendWav } from './wav-response.ts';

const LINK_FILE = '.review-link.json';
const MAX_TURNS_RANGE_MS = 86_400_000;

const timeSchema = z.int().min(0).max(Date.UTC(9999, 0));
const intervalSchema = z.object({ startMs: timeSchema, endMs: timeSchema });
const changeSchema = z.object({
  operation: z.enum(['add', 'remove']),
  edit: intervalSchema.extend({
    action: z.enum(CORRECTION_ACTIONS),
    splitMs: timeSchema.optional(),
    original: intervalSchema.optional(),
  }),
}) satisfies z.ZodType<Change>;

/** Serves the review page and its API; `protocol.ts` has the types of the messages. */
export function serveReview(
  study: ReviewStudy,
  { port, onWarning }: Pick<PageServerOptions, 'port' | 'onWarning'>,
): Promise<PageServer> {
  const getName = ({ searchParams }: RequestContext): string => searchParams.get('participant') ?? '';
  const openParticipant = (context: RequestContext): Promise<OpenParticipant> =>
    study.openParticipant(getName(context));

  const routes: PageServerOptions['routes'] = {
    'GET /participants': ({ sendJson }) => sendJson(200, study.participantNames),
    'GET /participant': async (context) => context.sendJson(200, await study.getView(getName(context))),
    async 'GET /turns'(context) {
      const range = parseRange(context, MAX_TURNS_RANGE_MS);
      context.sendJson(200, (await openParticipant(context)).lister.findTurns(range));
    },
    async 'GET /peaks'(context) {
      const range = parseRange(context, MAX_AUDIO_MS);
      const peaks = await readPeaks((await openParticipant(context)).recordings, range);
      context.send(200, Buffer.from(peaks), 'application/octet-stream');
    },
    async 'GET /audio'(context) {
      const range = parseRange(context, MAX_AUDIO_MS);
      await sendWav(context, (await openParticipant(context)).recordings, range);
    },
    async 'POST /corrections'(context) {
      const change = parseChange(await readJsonBody(context.request));
      context.sendJson(200, await study.applyChange(getName(context), change));
    },
  };
  const linkPath = join(dirname(study.correctionsPath), LINK_FILE);
  return startPageServer({ page: 'review', routes, linkPath, port, onWarning });
}

function parseRange({ searchParams }: RequestContext, maxMs: number): Interval {
  const [startMs, endMs] = ['startMs', 'endMs'].map((name) => Number(searchParams.get(name) ?? NaN));
  if ([startMs, endMs].every(Number.isSafeInteger) && startMs < endMs && endMs - startMs <= maxMs)
    return { startMs, endMs };
  throw new HttpError(400, `the range is ${startMs} to ${endMs}; expected integers 1 to ${maxMs} ms apart`);
}

function parseChange(body: unknown): Change {
  const { data, error } = changeSchema.safeParse(body);
  if (!data) throw new HttpError(400, z.prettifyError(error));
  const problem = findEditError(data.edit);
  if (problem) throw new HttpError(400, problem);
  return data;
}
