import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readRttm, readUem } from '../../src/io/rttm.ts';
import { readTable } from '../../src/io/table.ts';
import { readYamlFile } from '../../src/io/yaml.ts';
import { createTemporaryDirectory } from '../support/command.ts';

const posixTest = process.platform === 'win32' ? test.skip : test;
const writeInput = (content) => join(createTemporaryDirectory({ input: content }), 'input');
const readSeconds = async (text) => (await readTable(writeInput(text), ['t'])).map((row) => row.getSeconds('t'));

test.each([
  ['t,u\n2.700,a\n1.5,b', [2.7, 1.5]],
  ['t;u\n2.700;a\n1.5;b', [2.7, 1.5]],
  ['t;u\n2700,5;a\n0.700;b', [2700.5, 0.7]],
])('the table %j has the times %j', async (text, expected) => {
  expect(await readSeconds(text)).toEqual(expected);
});

test.each(['t;u\n2.700;a\n1,5;b', 't\tu\n2.700\t0,5', 't;u\n2.700;a\n30;b'])(
  '2.700 is ambiguous in %j',
  async (text) => {
    await expect(readSeconds(text)).rejects.toThrow('line 2: t "2.700" is ambiguous');
  },
);

describe('readRttm', () => {
  const LINE = '\ufeffSPEAKER e\u0301 1 0.5 2 <NA> <NA> Ann <NA> <NA>\r\n';

  test.each([
    ['UTF-8', LINE],
    ['UTF-16LE', Buffer.from(LINE, 'utf16le')],
    ['UTF-16BE', Buffer.from(LINE, 'utf16le').swap16()],
  ])('reads %s, and normalizes names', async (_, content) => {
    expect(await readRttm(writeInput(content))).toEqual([{ file: '\u00e9', name: 'Ann', start: 0.5, end: 2.5 }]);
  });

  test.each([
    ['a 1 0.5 2 <NA> <NA> Ann Lee <NA> <NA>', 'a', 'Ann Lee'],
    ['a 1 0.5 2 <NA> <NA> Speaker 1 <NA> <NA>', 'a', 'Speaker 1'],
    ['a 1 0.5 2 <NA> <NA> Speaker 2 <NA>', 'a', 'Speaker 2'],
    ['a 1 0.5 2 <NA> <NA> Speaker 2 0.93 <NA>', 'a', 'Speaker 2'],
    ['a 1 0.5 2 <NA> <NA> 7', 'a', '7'],
    ['day 1 take 1 0.5 2 <NA> <NA> Ann <NA> <NA>', 'day_1_take', 'Ann'],
  ])('reads the names in SPEAKER %s', async (fields, file, name) => {
    expect(await readRttm(writeInput(`SPEAKER ${fields}`))).toEqual([{ file, name, start: 0.5, end: 2.5 }]);
  });

  test.each([
    ['\nSPEAKER a 1 0,5 2 <NA> <NA> Ann <NA> <NA>', 'line 2: expected a start'],
    [Buffer.from('SPEAKER \u00e9 1 0 2 <NA> <NA> Ann', 'latin1'), 'line 1: not UTF-8'],
  ])('names the line of a mistake (%#)', async (content, message) => {
    await expect(readRttm(writeInput(content))).rejects.toThrow(message);
  });
});

test('readUem reads ranges, and names the line of a mistake', async () => {
  expect(await readUem(writeInput(';; note\n\nday 1 1 0 90.5\n'))).toEqual([{ file: 'day_1', start: 0, end: 90.5 }]);
  await expect(readUem(writeInput('a 1 0 9\na 1 9 3'))).rejects.toThrow('line 2: expected a recording');
});

test('input past a limit is rejected with that limit', async () => {
  const aliases = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(9).fill(`*k${i}`)}]`);
  const largePath = writeInput('');
  truncateSync(largePath, 2 ** 26);
  const readYaml = (text) => readYamlFile(writeInput(text), z.unknown());
  await expect(readTable(largePath, ['file'])).rejects.toThrow('the limit of 32 MiB');
  await expect(readYamlFile(largePath, z.unknown())).rejects.toThrow('the limit of 128 KiB');
  await expect(readYaml(['k0: &k0 ha', ...aliases].join('\n'))).rejects.toThrow('Excessive alias count');
  for (const text of ['['.repeat(50_000), '{"a":'.repeat(9_000) + 1 + '}'.repeat(9_000), '- '.repeat(9_000)]) {
    await expect(readYaml(text)).rejects.toThrow('input: line 1: nested deeper than the limit of 64 levels');
  }
});

posixTest('an endless device is rejected at the size limit', async () => {
  await expect(readTable('/dev/zero', ['file'])).rejects.toThrow('the limit of 32 MiB');
  await expect(readRttm('/dev/zero')).rejects.toThrow('the limit of 32 MiB');
  await expect(readYamlFile('/dev/zero', z.unknown())).rejects.toThrow('the limit of 128 KiB');
});
