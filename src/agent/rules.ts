import { z } from 'zod';
import { readYamlFile } from '../io/yaml.ts';
import { CONTEXTS } from '../common/events.ts';
import { resolvePackagePath } from '../io/package.ts';

const DEFAULT_RULES = resolvePackagePath('assets/rules.yaml');

/** Accepts one value or a list of alternatives, and returns a list. */
const createListSchema = (item: z.ZodType<string>): z.ZodType<string[]> =>
  z.preprocess((value) => (Array.isArray(value) ? (value as unknown[]) : [value]), z.array(item).min(1));

const text = z.string().trim().min(1);
const pitch = z.enum(['x-low', 'low', 'medium', 'high', 'x-high']);

const MAX_DELAY_SECONDS = 60;

/** The prosody values are those of SSML 1.1. */
const ADAPTATION = z
  .strictObject({
    delaySeconds: z.number().min(0).max(MAX_DELAY_SECONDS),
    confirm: text,
    offer: z.strictObject({ ask: text, device: text, action: text, otherwise: text.optional() }),
    command: z.strictObject({ device: text, action: text }),
    content: text,
    volume: z.enum(['silent', 'x-soft', 'soft', 'medium', 'loud', 'x-loud']),
    rate: z.enum(['x-slow', 'slow', 'medium', 'fast', 'x-fast']),
    pitch,
    range: pitch,
  })
  .partial();

/** The `then` of a rule: the fields of a plan that it sets. */
export type Adaptation = z.infer<typeof ADAPTATION>;

/** The `when` of a rule. Every field that is present must hold, and a list holds if any of its values does. */
export interface Condition {
  intent?: string[];
  private?: boolean;
  context?: string[];
  conversation?: boolean;
  louderThanDbfs?: number;
  quieterThanDbfs?: number;
}

/** A validated rules file. */
export interface Rules {
  /** The contexts that the rules may name. Any other is `unknown` to them. */
  contexts: string[];
  /** A context with a lower score is `unknown`. The default is 0.5. */
  leastScore: number;
  rules: { name: string; when: Condition; then: Adaptation }[];
}

function createRulesSchema(customContexts: readonly string[] = []): z.ZodType<Rules> {
  const builtIn = [...CONTEXTS, 'speech'];
  const condition = z.strictObject({
    intent: createListSchema(text),
    private: z.boolean(),
    context: createListSchema(z.enum([...builtIn, ...customContexts, 'unknown'])),
    conversation: z.boolean(),
    louderThanDbfs: z.number().max(0),
    quieterThanDbfs: z.number().max(0),
  });
  const rule = z.strictObject({ name: text, when: condition.partial().default({}), then: ADAPTATION });
  return z
    .strictObject({ leastScore: z.number().min(0).max(1).default(0.5), rules: z.array(rule) })
    .transform((file) => ({
      ...file,
      contexts: [...builtIn, ...file.rules.flatMap(({ when }) => when.context ?? [])],
    }));
}

/**
 * Loads adaptation rules.
 *
 * @param path - A YAML or JSON file of up to 128 KiB. The default is the bundled rules.
 * @param customContexts - The labels of a user's own context model, which the rules may then name.
 * @throws InputError with the line, if the file is invalid.
 */
export function loadRules(path = DEFAULT_RULES, customContexts?: readonly string[]): Promise<Rules> {
  return readYamlFile(path, createRulesSchema(customContexts));
}
