import { join, resolve } from 'node:path';
import { describeError } from '../common/errors.ts';
import { encodeInt16 } from '../dsp/pcm.ts';
import type { RequestContext } from '../io/http.ts';
import {
  HttpError,
  readJsonBody,
  startPageServer,
  type PageServer,
  type PageServerOptions,
} from '../io/page-server.ts';
import { readRecording } from '../recordings/samples.ts';
import { createWavHeader } from '../recordings/wav-header.ts';
import { findAnswerError, getRaterKey, readRaters, saveAnswer } from './answers.ts';
import { mergeAnswers } from './labels-file.ts';
import type { Answer, RaterView } from './protocol.ts';
import type { Task } from './task.ts';

const LINK_FILE = '.label-link.json';
/** The audio that is played on either side of an item. */
const MARGIN_SECONDS = 0.5;

/**
 * Serves the labelling page. Answers are read from disk for every request, so that files which are copied into the
 * directory meanwhile are included.
 */
export function serveLabelling(
  directory: string,
  task: Task,
  { port, onWarning }: Pick<PageServerOptions, 'port' | 'onWarning'>,
): Promise<PageServer> {
  function sendTask({ searchParams, sendJson }: RequestContext): void {
    const rater = readRaters(directory, task).get(getRaterKey(searchParams.get('rater') ?? ''));
    sendJson(200, {
      kind: task.kind,
      definitions: task.definitions,
      targets: task.items.map(({ start, end }) => {
        const leadSeconds = Math.min(start, MARGIN_SECONDS);
        return { start: leadSeconds, end: leadSeconds + end - start };
      }),
      answers: Object.fromEntries(rater?.labels ?? []),
    } satisfies RaterView);
  }

  async function sendAudio({ searchParams, send }: RequestContext): Promise<void> {
    const index = searchParams.get('item');
    const item = task.items[Number(index ?? NaN)];
    if (!item) throw new HttpError(404, `item is ${index}; expected an index from 0 to ${task.items.length - 1}`);
    const range = { fromSeconds: Math.max(0, item.start - MARGIN_SECONDS), toSeconds: item.end + MARGIN_SECONDS };
    const samples = await readRecording(resolve(directory, item.file), { ...range, onWarning() {} }).catch((error) => {
      // The cause names the file, which raters must not see.
      onWarning(describeError(error));
      throw new HttpError(500, "the recording cannot be read; the server's terminal shows the cause");
    });
    const pcm = encodeInt16(samples);
    send(200, Buffer.concat([createWavHeader(pcm.length), pcm]), 'audio/wav');
  }

  async function acceptAnswer({ request, sendJson }: RequestContext): Promise<void> {
    const { rater, item, label } = { ...((await readJsonBody(request)) as Answer) };
    const problem = findAnswerError(task, { rater, item, label });
    if (problem) throw new HttpError(400, problem);
    saveAnswer(directory, task, { rater, item, label });
    try {
      mergeAnswers(directory, task, onWarning);
    } catch (error) {
      onWarning(`the answer is saved, but the labels are not updated: ${describeError(error)}`);
    }
    sendJson(200, {});
  }

  const routes = { 'GET /task': sendTask, 'GET /audio': sendAudio, 'POST /answers': acceptAnswer };
  return startPageServer({ page: 'label', routes, linkPath: join(directory, LINK_FILE), port, onWarning });
}
