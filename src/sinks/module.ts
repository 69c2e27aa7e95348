import { pathToFileURL } from 'node:url';
import type { Sink } from './sink.ts';

/**
 * Loads a user's module, whose default export is a sink or a function that returns one.
 *
 * @throws TypeError if the result has no `write` method.
 */
export async function moduleSink(path: string): Promise<Sink> {
  const { default: exported } = (await import(pathToFileURL(path).href)) as {
    default?: Sink | (() => Sink | Promise<Sink>);
  };
  const sink = typeof exported === 'function' ? await exported() : exported;
  if (typeof sink?.write !== 'function')
    throw new TypeError('the default export has no write(event); expected a sink, or a function that returns one');
  return sink;
}
