import * as fc from 'fast-check';
import { redactMessage, redactUrl } from '../../src/io/redact.ts';

test.each([
  ['ws://bob:pw@host', 'ws://host'],
  ['redis://:p#w@host:6379/0', 'redis://host:6379'],
  ['https://token@host/secret?key=secret', 'https://host'],
  ['mqtt://bob:p@s/s w@[::1]:1883', 'mqtt://[::1]:1883'],
  ['mqtt:/bob:pw@host', 'mqtt:/host'],
  ['mqtt//bob:pw@host', 'mqtt//host'],
  ['bob:pw@host', 'host'],
  ['redis://bob:pw', 'redis://'],
])('redacts %s', (url, expected) => expect(redactUrl(url)).toBe(expected));

test.each([
  'me@home/a.db',
  'sqlite:///data/me@home.db',
  'replay:me@home.wav',
  'C:\\me@home\\a.jsonl',
  '10:30@cafe.wav',
])('leaves the path %s unchanged', (path) =>
  expect([redactUrl(path), redactMessage(`${path}: failed`, [path])]).toEqual([path, `${path}: failed`]),
);

test('no password survives, whatever its characters and the separator', () => {
  const symbols = fc.string({ unit: fc.constantFrom(...'@:/#?% \n"\'\\[$&1'), maxLength: 4 });
  const prefixes = fc.constantFrom(
    'redis://',
    'ws://bob',
    'mqtt:/bob',
    'mqtt//bob',
    'mqtt:bob',
    '://bob',
    'bob',
    '--x=a://b',
  );
  fc.assert(
    fc.property(prefixes, symbols, symbols, (prefix, first, second) => {
      const url = `${prefix}:QQ${first}QQ${second}QQ@host/0`;
      expect(redactUrl(url) + redactMessage(`argument '${url}' is invalid`, [url])).not.toContain('QQ');
    }),
    { numRuns: 2_000 },
  );
});

test('redacts the URLs in a message that is not from the arguments', () => {
  expect(redactMessage('cannot reach redis://:pw@host/0?password=pw&db=1')).toBe(
    'cannot reach redis://host/0?password=***&db=1',
  );
});
