import { z } from 'zod';
import { readYamlFile } from '../io/yaml.ts';
import { resolvePackagePath } from '../io/package.ts';
import type { Dialogue } from './assistant.ts';

const DEFAULT_DIALOGUE = resolvePackagePath('assets/dialogue.yaml');

const text = z.string().trim().min(1);
const SCHEMA = z.strictObject({
  otherwise: text,
  intents: z.record(
    text,
    z.strictObject({
      words: z.array(text).min(1),
      private: z.boolean().optional(),
      answers: z.object({ default: text }).catchall(text),
    }),
  ),
});

/** Returns the words of a phrase in lower case, each between spaces, so that a substring match is a match of words. */
const normalizeWords = (phrase: string): string =>
  ` ${phrase
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join(' ')} `;

/**
 * Loads a dialogue of fixed answers. A query has the first intent that lists any of its words.
 *
 * @param path - A YAML or JSON file of up to 128 KiB. The default is the bundled example.
 * @throws InputError with the line, if the file is invalid.
 */
export async function loadDialogue(path = DEFAULT_DIALOGUE): Promise<Dialogue> {
  const { otherwise, intents } = await readYamlFile(path, SCHEMA);
  return {
    understand(query) {
      const [name = 'unknown', entry] =
        Object.entries(intents).find(([, { words }]) =>
          words.some((word) => normalizeWords(query).includes(normalizeWords(word))),
        ) ?? [];
      return { name, private: entry?.private };
    },
    answer({ name }, { content = 'default' }) {
      if (!Object.hasOwn(intents, name)) return otherwise;
      const { answers } = intents[name];
      return Object.hasOwn(answers, content) ? answers[content] : answers.default;
    },
  };
}
