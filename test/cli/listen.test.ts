import { execFile } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { promisify } from 'node:util';
import { demo, detectEvents, filterByType, sliceSeconds, waitUntil } from '../support/audio.ts';
import { createTemporaryDirectory, ROOT, startCommand, runCommand } from '../support/command.ts';
import { readStoredEvents } from '../support/sqlite.ts';
import { encodeWav } from '../support/wav.ts';

const shortEvents = await detectEvents(sliceSeconds(demo, 7, 9));

describe('talkspan listen', () => {
  const talk = sliceSeconds(demo, 3.5, 38);
  const cwd = createTemporaryDirectory({
    'short.wav': encodeWav(sliceSeconds(demo, 7, 9)),
    'talk.wav': encodeWav(talk),
    'hang.mjs': 'export default { write: () => new Promise(() => setInterval(() => {}, 1000)) };',
    'notes.txt': 'my notes',
    'mine.mjs':
      "export default () => ({ write: ({ type }) => { if (type === 'window') throw new Error('no windows'); } });",
  });
  const posixTest = process.platform === 'win32' ? test.skip : test.concurrent;

  test.concurrent('a replay gives the events of detect to every sink, though one of them fails', async () => {
    const run = await runCommand(['listen', 'replay:short.wav', '--sink', 'mine.mjs', '--sink', 'short.jsonl'], {
      cwd,
    });
    const withoutClock = (event) => ({ ...event, at: undefined, timezone: undefined });
    expect(run.events().map(withoutClock)).toEqual(
      shortEvents.map((event) => ({ ...event, source: 'replay:short.wav' })),
    );
    expect([run.code, run.logs()]).toEqual([1, ['error: mine.mjs: no windows']]);
    expect(readFileSync(join(cwd, 'short.jsonl'), 'utf8')).toBe(run.stdout);
  });

  posixTest('SIGTERM flushes the open conversation, to the example subscriber too', async () => {
    const { child, done, printed, logged } = startCommand(['listen', 'replay:talk.wav', '--serve', '0'], { cwd });
    const [url] = await logged(/http:[^"]+/);
    const subscriber = promisify(execFile)(process.execPath, [join(ROOT, 'examples/subscriber.mjs'), url]);
    await printed('conversation_start');
    expect(await (await fetch(`${url}/state`)).json()).toMatchObject({ connected: true, conversation: { id: 1 } });
    expect(await (await fetch(`${url}/metrics`)).text()).toContain('stage="fusion"');
    child.kill('SIGTERM');
    const run = await done;
    expect([run.code, run.events().slice(-2)]).toMatchObject([
      0,
      [{ type: 'conversation' }, { type: 'end', interrupted: true }],
    ]);
    expect((await subscriber).stdout).toMatch(/Conversation 1 started\nConversation 1 ended/);
  });

  posixTest('after kill -9, SQLite holds every printed event, with the turns of the open conversation', async () => {
    const args = ['listen', 'replay:talk.wav', '--frames', '--sink', 'killed.db'];
    const { child, done, printed } = startCommand(args, { cwd });
    await Promise.all([printed('"conversation_start"'), printed('"turn"')]);
    child.kill('SIGKILL');
    const events = (await done).events();
    const stored = readStoredEvents(join(cwd, 'killed.db'));
    expect(stored.slice(0, events.length)).toEqual(events);
    expect(filterByType(stored, 'end')).toEqual([]);
    for (const type of ['conversation_start', 'turn']) expect(filterByType(stored, type)[0]).toHaveProperty('at');
  });

  test.concurrent('a replay has the clock times of its run, so report reads its database', async () => {
    const beforeMs = Date.now();
    const run = await runCommand(['listen', 'replay:short.wav', '--sink', 'replay.db'], { cwd });
    const startMs = Date.parse(filterByType(run.events(), 'window')[0].at);
    expect([startMs >= beforeMs, startMs <= Date.now()]).toEqual([true, true]);
    expect(await runCommand(['report', 'replay.db', '--out', 'report'], { cwd })).toMatchObject({ code: 0 });
  });

  posixTest('--out appends JSON Lines to a private file', async () => {
    for (let i = 0; i < 2; i++) await runCommand(['listen', 'replay:short.wav', '--out', 'day.jsonl'], { cwd });
    expect(readFileSync(join(cwd, 'day.jsonl'), 'utf8').match(/"type":"(begin|end)"/g)).toHaveLength(4);
    expect(statSync(join(cwd, 'day.jsonl')).mode & 0o777).toBe(0o600);
  });

  posixTest('--out never damages a database, and only detect replaces a file', async () => {
    await runCommand(['listen', 'replay:short.wav', '--sink', 'diary.db', '--sink', 'sqlite:diary'], { cwd });
    await runCommand(['detect', 'short.wav', '--out', 'day.csv'], { cwd });
    expect(statSync(join(cwd, 'day.csv')).mode & 0o777).toBe(0o600);
    for (const [command, out, code, cause] of [
      ['listen', 'diary.db', 2, 'names a database'],
      ['listen', 'diary', 2, 'names a database'],
      ['listen', 'day.csv', 1, 'only JSON Lines can be appended to'],
      ['listen', 'notes.txt', 1, 'is not JSON Lines'],
      ['detect', 'diary.db', 1, 'names a database'],
      ['detect', 'diary', 1, 'names a database'],
    ]) {
      const content = readFileSync(join(cwd, out));
      const run = await runCommand([command, `${command === 'listen' ? 'replay:' : ''}short.wav`, '--out', out], {
        cwd,
      });
      expect(run).toMatchObject({ code, stderr: expect.stringContaining(cause) });
      expect(readFileSync(join(cwd, out)).equals(content)).toBe(true);
    }
  });

  posixTest(
    'a hung sink and a locked database delay no other output, fail /health and do not block SIGTERM',
    async () => {
      const args = ['replay:talk.wav', '--frames', '--serve', '0', '--sink', 'hang.mjs', '--sink', 'locked.db'];
      const { child, done, printed, logged } = startCommand(['listen', ...args], { cwd });
      const [url] = await logged(/http:[^"]+/);
      const locker = new DatabaseSync(join(cwd, 'locked.db'), { timeout: 60_000 });
      locker.exec('BEGIN IMMEDIATE');
      await Promise.all([
        printed('"frame"'),
        logged(/hang.mjs: a write has not/),
        logged(/locked.db: a write has not/),
      ]);
      const health = await fetch(`${url}/health`);
      expect([health.status, await health.json()]).toMatchObject([
        503,
        { status: 'degraded', sinks: [{ name: 'hang.mjs' }, { name: 'locked.db' }] },
      ]);
      locker.close();
      child.kill('SIGTERM');
      const run = await done;
      expect(readStoredEvents(join(cwd, 'locked.db'))).toEqual(run.events());
      expect([run.code, run.events().at(-1).type, run.logs().at(-1)]).toEqual([
        1,
        'end',
        `error: hang.mjs: ${run.events().length} events could not be delivered (closing timed out after 5000 ms)`,
      ]);
    },
  );

  posixTest('a closed stdout stops no sink, and ends the run if there is none', async () => {
    const runs = [['replay:short.wav', '--sink', 'closed.db'], ['replay:talk.wav']].map((args) => {
      const { child, done } = startCommand(['listen', ...args], { cwd });
      child.stdout.destroy();
      return done;
    });
    const [withSink, alone] = await Promise.all(runs);
    expect(readStoredEvents(join(cwd, 'closed.db'))).toHaveLength(shortEvents.length);
    expect([withSink.code, withSink.logs().at(-1)]).toEqual([
      0,
      `warn: standard output: ${shortEvents.length} events could not be delivered (the reader closed the pipe)`,
    ]);
    expect(alone).toMatchObject({ code: 0, stderr: '' });
  });

  posixTest('an unread stdout stops no sink, and does not block SIGTERM', async () => {
    // The long name is in every event, and so fills the pipe quickly.
    const name = `replay:${'./'.repeat(400)}talk.wav`;
    const { child, logged } = startCommand(['listen', name, '--frames', '--sink', 'unread.db'], { cwd });
    child.stdout.pause();
    await logged(/standard output: a write has not finished/);
    child.kill('SIGTERM');
    await logged(/standard output: \d+ events could not be delivered/);
    await waitUntil(() => child.exitCode !== null);
    child.stdout.destroy();
    expect([child.exitCode, readStoredEvents(join(cwd, 'unread.db')).at(-1).type]).toEqual([1, 'end']);
  });

  test.concurrent.each(
    [
      ['listen', 'adb', '--sink', 'ws://bob:s3c ret@127.0.0.1'],
      ['listen', 'adb', '--sinks=mqtt://bob:s3c#ret@127.0.0.1'],
      ['listen', 'mqtt:/bob:s3cret@127.0.0.1'],
      ['batch', '.', '--out', 'out', '--queue', 'redis://:s3c#ret@127.0.0.1'],
      ['detect', 'rtsp://bob:s3c/ret@127.0.0.1'],
    ].map((args) => [args]),
  )('no message shows the password in %j', async (args) => {
    const { stderr } = await runCommand(args, { cwd });
    expect(stderr).toMatch(/127\.0\.0\.1|Expected/);
    expect(stderr).not.toMatch(/s3c|ret@/);
  });

  test.concurrent.each([
    ['microphone', 'needs sox'],
    ['adb', 'needs adb'],
    ['replay:missing.wav', 'no such file'],
  ])('%s names the missing dependency or file', async (source, cause) => {
    const run = await runCommand(['listen', source], { cwd, env: { PATH: '' } });
    expect([run.code, run.logs().at(-1)]).toEqual([
      1,
      expect.stringMatching(new RegExp(`^error: ${source}: .*${cause}`)),
    ]);
  });
});
