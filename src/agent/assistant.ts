import { sleep } from '../common/timeout.ts';
import { adapt, type Intent, type Plan, type Situation } from './adapt.ts';
import type { Rules } from './rules.ts';
import { toSsml } from './ssml.ts';

type Awaitable<T> = T | Promise<T>;

/** Maps queries to intents, and intents to answers. */
export interface Dialogue {
  understand(query: string): Awaitable<Intent>;
  /** `plan.content` names the variant of the answer that suits the surroundings. */
  answer(intent: Intent, plan: Plan): Awaitable<string>;
}

/** A speech synthesizer. `say` resolves when the utterance has been spoken. */
export interface Voice {
  say(utterance: { text: string; ssml: string }): Awaitable<void>;
}

/** Controls the devices that rules name, such as a television. */
export interface DeviceControl {
  command(device: string, action: string): Awaitable<void>;
}

/** The rules and services that {@link respond} uses. */
export interface Assistant {
  rules: Rules;
  dialogue: Dialogue;
  voice: Voice;
  /** Without it, a rule's `command` is skipped, and its `offer` is replaced by `offer.otherwise`. */
  devices?: DeviceControl;
  /** Returns whether the user says yes to the question that was just spoken. */
  agrees(): Awaitable<boolean>;
  /** Called with the plan, before anything is spoken. */
  onPlan?(plan: Plan, intent: Intent): void;
}

const DECLINED_REPLY = 'All right.';

/**
 * Answers one query as the rules specify: it waits, confirms, controls devices and then speaks. An answer that needs
 * confirmation is not fetched until it is confirmed.
 *
 * @returns The plan that was applied.
 */
export async function respond(assistant: Assistant, query: string, situation: Situation): Promise<Plan> {
  const { rules, dialogue, voice, devices } = assistant;
  const intent = await dialogue.understand(query);
  const plan = adapt(rules, intent, situation);
  const { delaySeconds, confirm, offer, command } = plan;
  assistant.onPlan?.(plan, intent);
  const sayText = async (text: string): Promise<void> => voice.say({ text, ssml: toSsml(text, plan) });
  const askQuestion = (question: string): Promise<boolean> => sayText(question).then(() => assistant.agrees());

  if (delaySeconds) await sleep(1000 * delaySeconds);
  if (confirm && !(await askQuestion(confirm))) {
    await sayText(DECLINED_REPLY);
    return plan;
  }
  if (offer?.otherwise && !devices) await sayText(offer.otherwise);
  if (offer && devices && (await askQuestion(offer.ask))) await devices.command(offer.device, offer.action);
  if (command) await devices?.command(command.device, command.action);
  await sayText(await dialogue.answer(intent, plan));
  return plan;
}
