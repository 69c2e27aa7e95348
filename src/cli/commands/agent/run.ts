import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import {
  espeakVoice,
  loadDialogue,
  loadRules,
  respond,
  type Assistant,
  type Plan,
  type Voice,
} from '../../../agent/index.ts';
import { describeError } from '../../../common/errors.ts';
import { PRIVATE_DIRECTORY_MODE } from '../../../io/atomic-file.ts';
import { loadContextModel } from '../../../models/context-model.ts';
import { loadModel } from '../../../models/model.ts';
import { escapeControlCharacters } from '../../../common/text.ts';
import { assumeSituation, monitorSource } from './situation.ts';
import { logWarning } from '../../output/log.ts';
import { parseSource } from '../../options/sources.ts';

export interface AgentFlags {
  query?: string;
  wake?: number;
  assume?: string;
  rules?: string;
  dialogue?: string;
  speechTo?: string;
  silent?: true;
  json?: true;
  model?: string;
  contextModel?: string;
}

export async function runAgent(source: string | undefined, flags: AgentFlags, command: Command): Promise<void> {
  const [model, contextModel] = [await loadModel(flags.model), await loadContextModel(flags.contextModel)];
  const rules = await loadRules(flags.rules, contextModel.manifest.labels);
  const assumableContexts = [...new Set([...rules.contexts, 'unknown', 'conversation'])];
  if (flags.assume && !assumableContexts.includes(flags.assume))
    command.error(`error: --assume takes ${assumableContexts.join(', ')}`);
  if (flags.wake !== undefined && (source === undefined || parseSource(source)))
    command.error('error: --wake is for a recording');

  const printLine = (type: string, fields: object, line: string): void =>
    console.log(flags.json ? JSON.stringify({ type, ...fields }) : escapeControlCharacters(line));
  const [dialogue, voice] = [await loadDialogue(flags.dialogue), await createVoice(flags)];
  const situations =
    source === undefined
      ? assumeSituation(flags.assume!)
      : await monitorSource(source, flags.wake, { model, contextModel });
  const input = createInterface({ input: process.stdin });
  const lines = input[Symbol.asyncIterator]();
  const readLine = async (): Promise<string | undefined> => (await lines.next()).value;

  const assistant: Assistant = {
    rules,
    dialogue,
    voice: {
      async say(utterance) {
        printLine('say', utterance, `> ${utterance.text}`);
        await voice?.say(utterance);
      },
    },
    devices: { command: (device, action) => printLine('device', { device, action }, `[${device}: ${action}]`) },
    agrees: async () => /^(y|yes|ok|sure)[.!]?$/i.test((await readLine())?.trim() ?? ''),
    onPlan: (plan, intent) => printLine('plan', { intent: intent.name, ...plan }, describePlan(intent.name, plan)),
  };
  const answerQuery = async (query: string): Promise<void> =>
    void (await respond(assistant, query, await situations.getSituation()));
  try {
    if (flags.query !== undefined) return await answerQuery(flags.query);
    if (process.stdin.isTTY) console.error('Type a query, or Ctrl-D to exit.');
    for (let query; (query = await readLine()) !== undefined;) if (query.trim()) await answerQuery(query);
  } finally {
    input.close();
    situations.stop?.();
  }
}

function describePlan(intent: string, plan: Plan): string {
  const { context, rules, content, volume, rate, pitch, range, delaySeconds } = plan;
  const adaptations = { content, volume, rate, pitch, range, delay: delaySeconds && `${delaySeconds} s` };
  const fields = Object.entries({ intent, context, rules: rules.join(', ') || 'none', ...adaptations });
  return `[${fields.flatMap(([name, value]) => (value ? `${name}: ${value}` : [])).join('; ')}]`;
}

/** The text is printed in any case, so a failure to play it is only a warning, logged once. */
async function createVoice({ silent, speechTo }: AgentFlags): Promise<Voice | undefined> {
  if (silent) return undefined;
  if (speechTo) {
    let count = 0;
    await mkdir(speechTo, { recursive: true, mode: PRIVATE_DIRECTORY_MODE });
    const started = new Date().toISOString().replace(/\W/g, '');
    return espeakVoice(() => join(speechTo, `${started}-${++count}.wav`));
  }
  let voice: Voice | undefined = espeakVoice();
  return {
    async say(utterance) {
      try {
        await voice?.say(utterance);
      } catch (error) {
        voice = undefined;
        logWarning(`answers are only printed: ${describeError(error)}`);
      }
    },
  };
}
