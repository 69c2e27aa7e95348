import { isMap, isNode, isScalar, Lexer, LineCounter, parseDocument, Parser, type Document } from 'yaml';
import type { z } from 'zod';
import { InputError } from '../common/errors.ts';
import { assertValidText, readTextFile } from './limited-read.ts';

const MAX_BYTES = 2 ** 17;
const MAX_DEPTH = 64;

/**
 * Reads a YAML or JSON file of up to 128 KiB and 64 levels of nesting, and validates it against a schema.
 *
 * @throws InputError that names the line and the cause.
 */
export async function readYamlFile<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const text = await readTextFile(path, MAX_BYTES);
  assertValidText(path, text);
  try {
    assertMaxDepth(text);
    return parseData(text, schema);
  } catch (error) {
    throw new InputError(path, error);
  }
}

/** Building a document is recursive, but the tokenizer keeps its own stack. */
function assertMaxDepth(text: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    // The stack also holds the document and a scalar.
    if (parser.stack.length <= MAX_DEPTH + 2) continue;
    const line = text.slice(0, parser.offset).split('\n').length;
    throw new RangeError(`line ${line}: nested deeper than the limit of ${MAX_DEPTH} levels`);
  }
}

function parseData<T>(text: string, schema: z.ZodType<T>): T {
  const lineCounter = new LineCounter();
  const createError = (offset: number, message: string): Error =>
    new Error(`line ${lineCounter.linePos(offset).line}: ${message}`);
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  if (document.errors.length > 0) throw createError(document.errors[0].pos[0], document.errors[0].message);

  const { data, error } = schema.safeParse(document.toJS());
  if (!error) return data;
  // A misspelled key also causes a missing key, and is the more useful of the two to report.
  const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0];
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path;
  const field = issue.path.findLast((key) => typeof key === 'string');
  throw createError(findOffset(document, path), `${field ? `${field}: ` : ''}${issue.message}`);
}

/** Returns the text offset of a key or an item or, if it is missing, of its nearest ancestor. */
function findOffset(document: Document, path: readonly PropertyKey[]): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : findOffset(document, path.slice(0, -1));
}
