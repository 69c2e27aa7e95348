import { once } from 'node:events';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { json } from 'node:stream/consumers';
import { openSink } from '../../src/live.ts';
import { createTemporaryDirectory } from '../support/command.ts';
import { queryRows } from '../support/sqlite.ts';

const createGap = (start) => ({
  type: 'gap',
  source: "'); DROP TABLE events; --",
  start,
  end: start + 1,
  reason: 'gated',
});
const begin = { type: 'begin', source: 'watch', schema: 1, model: 'abc' };

async function writeAll(name, events, options) {
  const sink = await openSink(name, options);
  for (const event of events) await sink.write(event);
  await sink.close();
}

/** Answers each request with the next status of a list, and then with 204. */
async function startWebhook(statuses) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ ...(await json(request)), authorization: request.headers.authorization });
    response.writeHead(statuses.shift() ?? 204, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { received, host: `127.0.0.1:${server.address().port}` };
}

describe('sinks by name', () => {
  test('a JSON Lines file is appended to, after any half line', async () => {
    const path = join(createTemporaryDirectory({ 'a.jsonl': '{"type":"tu' }), 'a.jsonl');
    await writeAll(path, [createGap(0)]);
    await writeAll(path, [createGap(1)]);
    expect(readFileSync(path, 'utf8').split('\n')).toEqual([
      '{"type":"tu',
      JSON.stringify(createGap(0)),
      JSON.stringify(createGap(1)),
      '',
    ]);
  });

  test('SQLite keeps runs apart, and refuses a schema that it does not know', async () => {
    const path = join(createTemporaryDirectory(), 'events.db');
    await writeAll(path, [begin, createGap(0)]);
    await writeAll(`sqlite:${path}`, [begin, createGap(5)]);
    expect(queryRows(path, 'SELECT run, type, start FROM events')).toEqual([
      [1, 'begin', null],
      [1, 'gap', 0],
      [3, 'begin', null],
      [3, 'gap', 5],
    ]);
    expect(JSON.parse(queryRows(path, 'SELECT json FROM events WHERE id = 4')[0][0])).toEqual(createGap(5));
    expect(queryRows(path, 'PRAGMA user_version')).toEqual([[1]]);

    new DatabaseSync(path).exec('PRAGMA user_version = 2');
    await expect(openSink(path)).rejects.toThrow('the schema is version 2; expected 1');
    new DatabaseSync(`${path}.db`).exec('CREATE TABLE notes (text)');
    await expect(openSink(`${path}.db`)).rejects.toThrow("another program's database");
  });

  test('a webhook is retried in order, with the credentials of its URL', async () => {
    const { received, host } = await startWebhook([503, 429]);
    await writeAll(`http://me:p%40ss@${host}/hook`, [createGap(0), createGap(1)], { firstRetryMs: 1 });
    expect(received.map(({ start }) => start)).toEqual([0, 0, 0, 1]);
    expect(received[0].authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  test('retries and the queue are bounded, a redirect is not followed, and the loss is counted', async () => {
    const { received, host } = await startWebhook([500, 500, 307]);
    const warnings = [];
    const options = { firstRetryMs: 1, attempts: 2, capacity: 2, onWarning: (cause) => warnings.push(cause) };
    await expect(writeAll(`http://${host}`, [0, 1, 2, 3].map(createGap), options)).rejects.toThrow(
      '3 events could not be delivered (the server answered 307)',
    );
    expect([received.map(({ start }) => start), warnings]).toEqual([[0, 0, 2, 3], ['the server answered 500']]);
  });
});

test('by default an unavailable server is retried without limit, and a rejected event 8 times', async () => {
  const { received, host } = await startWebhook([...Array(10).fill(503), 204, ...Array(8).fill(500)]);
  await expect(writeAll(`http://${host}`, [0, 1, 2].map(createGap), { firstRetryMs: 0 })).rejects.toThrow(
    '1 event could not be delivered (the server answered 500)',
  );
  expect(received.map(({ start }) => start)).toEqual([...Array(11).fill(0), ...Array(8).fill(1), 2]);
});

test('a write to a locked database times out, and succeeds once the lock is released', async () => {
  const path = join(createTemporaryDirectory(), 'events.db');
  const [shortTimeoutSink, sink] = [await openSink(path, { lockTimeoutMs: 1 }), await openSink(path)];
  const locker = new DatabaseSync(path);
  locker.exec('BEGIN IMMEDIATE');
  await expect(shortTimeoutSink.write(begin)).rejects.toThrow('waiting for the database lock timed out after 1 ms');
  const written = sink.write(createGap(0));
  locker.close();
  await written;
  expect(queryRows(path, 'SELECT type FROM events')).toEqual([['gap']]);
  [shortTimeoutSink, sink].forEach((each) => each.close());
});

(process.platform === 'win32' ? test.skip : test)('new and existing files are private, with side files', async () => {
  const directory = createTemporaryDirectory({ 'old.jsonl': '', 'shared.jsonl': '', 'old.db': '' });
  const resolve = (name) => join(directory, name);
  for (const name of ['old.jsonl', 'old.db']) chmodSync(resolve(name), 0o644);
  chmodSync(resolve('shared.jsonl'), 0o640);
  const names = ['new.jsonl', 'old.jsonl', 'shared.jsonl', 'new.db', 'old.db'];
  const sinks = await Promise.all(names.map((name) => openSink(resolve(name))));
  for (const sink of sinks) await sink.write(begin);
  const sideFiles = ['new.db-wal', 'new.db-shm', 'old.db-wal', 'old.db-shm'];
  for (const name of [...names, ...sideFiles])
    expect([name, statSync(resolve(name)).mode & 0o777]).toEqual([name, name === 'shared.jsonl' ? 0o640 : 0o600]);
  for (const sink of sinks) await sink.close();
});

test.each(['mqtt://bob:pw/x@127.0.0.1', 'http://bob:12#pw@127.0.0.1', 'ws://bob:pw@127.0.0.1'])(
  'rejects %s without showing the password',
  (name) => expect(openSink(name)).rejects.toThrow(/^\w+:\/\/127\.0\.0\.1 is not a /),
);
