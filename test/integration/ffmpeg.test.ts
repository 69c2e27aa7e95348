import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { join } from 'node:path';
import { readRecording } from '../../src/recordings/samples.ts';
import { demo, DEMO, listWindowLabels, computeMaxDifference, filterByType, readAudio } from '../support/audio.ts';
import { createTemporaryDirectory, startCommand, runCommand } from '../support/command.ts';

const cwd = createTemporaryDirectory();
function encodeDemo(name, options = '', inputOptions = []) {
  execFileSync(
    'ffmpeg',
    ['-v', 'error', '-y', ...inputOptions, '-i', DEMO, ...options.split(' ').filter(Boolean), `file:${name}`],
    { cwd },
  );
  return join(cwd, name);
}

test.each(
  ['pcm_mulaw', 'pcm_alaw', 'pcm_u8', 'pcm_s24le', 'adpcm_ima_wav', 'adpcm_ms'].flatMap((codec) => [
    [codec, 1],
    [codec, 2],
  ]),
)('WAV in %s with %i channels decodes as ffmpeg decodes it', async (codec, channels) => {
  const path = encodeDemo(
    `${codec}${channels}.wav`,
    `-ss 8 -t 2 -af pan=${channels}c|c0=c0${channels > 1 ? '|c1=0.5*c0' : ''} -c:a ${codec}`,
  );
  const expected = execFileSync('ffmpeg', [
    '-v',
    'error',
    '-i',
    path,
    '-af',
    `pan=1c|c0=c${channels - 1}`,
    '-f',
    'f32le',
    '-',
  ]);
  const { samples, warnings } = await readAudio(path, { channel: channels });
  expect([computeMaxDifference(samples, new Float32Array(new Uint8Array(expected).buffer)), warnings]).toEqual([0, []]);
});

test('other formats give the labels of the WAV, whatever their names', async () => {
  const names = ['a.flac', 'http:b.MP3', '=c "d".m4a', 'e.opus', 'f.ogg', 'g.aiff'];
  for (const name of names) encodeDemo(name, '-ar 48000 -ac 2');
  encodeDemo('phase.flac', '-af pan=stereo|c0=c0|c1=-1*c0 -ar 44100');
  encodeDemo('mp3 inside.wav', '-c:a libmp3lame -b:a 64k');
  const run = await runCommand(['detect', ...names, 'phase.flac', 'mp3 inside.wav', '-'], {
    cwd,
    input: readFileSync(join(cwd, 'a.flac')),
  });
  expect(run).toMatchObject({ code: 0, stderr: '' });
  expect(listWindowLabels(run.events())).toEqual(Array(9).fill(['conversation', 'ambient']).flat());
});

test.each(['flac', 'mp3', 'm4a', 'opus', 'aac'])(
  'a %s file that is truncated is named on one line',
  async (extension) => {
    const bytes = readFileSync(encodeDemo(`whole.${extension}`));
    writeFileSync(join(cwd, `cut.${extension}`), bytes.subarray(0, Math.floor(bytes.length * 0.6) + 1));
    const run = await runCommand(['detect', `cut.${extension}`, DEMO], { cwd });
    expect(run.logs()).toEqual([expect.stringMatching(new RegExp(`^(warn|error): cut\\.${extension}: [^\\n]+$`))]);
    expect(run.events().at(-1)).toMatchObject({ type: 'end', source: DEMO });
  },
);

test('files without audio are rejected', async () => {
  writeFileSync(join(cwd, 'text.wav'), 'Dear diary,\n'.repeat(100));
  execFileSync('ffmpeg', ['-v', 'error', '-f', 'lavfi', '-i', 'color', '-frames:v', '1', 'picture.png'], { cwd });
  const run = await runCommand(['detect', 'text.wav', 'picture.png'], { cwd });
  expect(run).toMatchObject({ code: 1, stdout: '' });
  expect(run.logs()).toEqual([
    expect.stringContaining('text.wav: cannot be decoded as audio'),
    'error: picture.png: no audio track',
  ]);
});

test('a playlist does not reach the network', async () => {
  let requests = 0;
  const server = createServer((_, response) => (requests++, response.end())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}/a.ts`;
  writeFileSync(join(cwd, 'list.m3u8'), `#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n${url}\n#EXT-X-ENDLIST\n`);
  const { code } = await runCommand(['detect', 'list.m3u8'], { cwd });
  server.close();
  expect([code, requests]).toEqual([1, 0]);
});

describe('no ffmpeg process remains', () => {
  async function startBlockedRun() {
    const path = encodeDemo('long.flac', '-compression_level 0', ['-stream_loop', '20']);
    const run = startCommand(['detect', path, '--frames'], { detached: true });
    await run.printed('"begin"');
    // Unread output blocks the pipeline, and so ffmpeg, in the middle of the file.
    run.child.stdout.pause();
    const pid = Number(execFileSync('pgrep', ['-P', String(run.child.pid), 'ffmpeg']));
    const isAlive = () => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]).stdout.toString());
    return { ...run, pid, isAlive };
  }

  test('after EPIPE', async () => {
    const { child, done, isAlive } = await startBlockedRun();
    child.stdout.destroy();
    expect([await done, isAlive()]).toMatchObject([{ code: 0, stderr: '' }, false]);
  });

  test('on Ctrl-C, which reaches the whole process group', async () => {
    const { child, done, isAlive } = await startBlockedRun();
    process.kill(-child.pid, 'SIGINT');
    child.stdout.resume();
    const run = await done;
    expect([run, isAlive()]).toMatchObject([{ code: 130, stderr: '' }, false]);
    expect(run.events().at(-1)).toMatchObject({ type: 'end', interrupted: true });
  });

  test('after it is killed, which is a failure that keeps the results so far', async () => {
    const { child, done, pid } = await startBlockedRun();
    process.kill(pid, 'SIGKILL');
    child.stdout.resume();
    const run = await done;
    expect([run.code, run.logs()]).toEqual([1, [expect.stringContaining('long.flac: ffmpeg was killed by SIGKILL')]]);
    expect(run.events().at(-1).type).toBe('conversation');
  });
});

test('a long WAV at 48 kHz is resampled by ffmpeg if it is there, unless its header is wrong', async () => {
  const path = encodeDemo('long.wav', '-ar 48000 -t 100', ['-stream_loop', '3']);
  const bytes = readFileSync(path);
  const unfinished = join(cwd, 'unfinished.wav');
  writeFileSync(unfinished, Buffer.from(bytes).fill(0, bytes.indexOf('data') + 6, bytes.indexOf('data') + 8));
  const [resampled, native] = [await readAudio(path), await readAudio(unfinished)];
  expect([resampled.rate, resampled.samples.length, native.rate, native.samples.length]).toEqual([
    16_000, 1_600_000, 48_000, 4_800_000,
  ]);
  const [withFfmpeg, withoutFfmpeg] = [
    await runCommand(['detect', path]),
    await runCommand(['detect', path], { env: { PATH: '' } }),
  ];
  expect([withoutFfmpeg.code, listWindowLabels(withoutFfmpeg.events())]).toEqual([
    0,
    listWindowLabels(withFfmpeg.events()),
  ]);
});

test('seeking in a FLAC file is exact, and its date tag gives the clock time', async () => {
  const path = encodeDemo('dated.flac', '-metadata date=2027-03-01T09:30:00Z', ['-stream_loop', '2']);
  expect(
    computeMaxDifference(
      (await readAudio(path, { fromSeconds: 80, toSeconds: 81 })).samples,
      demo.subarray(64_000, 80_000),
    ),
  ).toBe(0);
  for (const name of [path, encodeDemo('dated.m4a', '-metadata creation_time=2027-03-01T09:30:00Z')]) {
    const run = await runCommand(['detect', name, '--to', '2', '--timezone', 'Europe/Oslo'], { cwd });
    expect(run.events().find(({ at }) => at).at).toBe('2027-03-01T10:30:00.000+01:00');
  }
  expect((await runCommand(['detect', encodeDemo('undated.m4a'), '--to', '2'], { cwd })).stdout).not.toContain('"at"');
});

describe('container timestamps', () => {
  const DELAY = "-af asetpts='PTS+gte(T,38)*100/TB'";
  const listStarts = (events) => filterByType(events, 'conversation').map(({ start }) => start);
  const near = (seconds) => ({ asymmetricMatch: (actual) => Math.abs(actual - seconds) < 1 });

  test.each([
    ['webm', '-c:a libopus -compression_level 0'],
    ['m4a', '-aac_coder fast'],
    ['ts', '-c:a mp2'],
  ])('a jump in a %s file is a missing gap, also after a seek', async (extension, codec) => {
    const path = encodeDemo(`jump.${extension}`, `${DELAY} ${codec}`, ['-stream_loop', '1']);
    const run = await runCommand(['detect', path]);
    expect([run.code, run.stderr, listStarts(run.events())]).toEqual([0, '', [near(4.2), near(142.2)]]);
    expect(filterByType(run.events(), 'gap')).toMatchObject([{ start: near(38), end: near(138), reason: 'missing' }]);
    expect(run.events().at(-1).duration).toEqual(near(176));
    const events = (await runCommand(['detect', path, '--from', '100'])).events();
    expect(filterByType(events, 'gap')).toMatchObject([{ start: 100, end: near(138) }]);
    expect(listStarts(events)).toEqual([near(142.2)]);
  });

  test('short pauses between packets are silence, and keep later audio in place', async () => {
    const path = encodeDemo('pauses.mka', "-af aselect='not(between(t,2,2.4)+between(t,3,3.4))' -c:a pcm_s16le");
    const { samples, warnings } = await readAudio(path);
    expect([computeMaxDifference(samples.subarray(64_000), demo.subarray(64_000)), warnings]).toEqual([0, []]);
  });

  test('AMR silence frames are analyzed time, up to the end of the file', async () => {
    const path = join(cwd, 'silence.amr');
    execFileSync('sox', ['-V1', '-R', DEMO, DEMO, '-r', '8000', '-t', 'amr-nb', '-C', '7', path, 'pad', '100@38', '5']);
    const run = await runCommand(['detect', path]);
    expect([run.code, run.stderr, listStarts(run.events())]).toEqual([0, '', [near(4.2), near(142.2)]]);
    expect([filterByType(run.events(), 'gap'), run.events().at(-1).duration]).toEqual([[], 181]);
  });

  test('a chained Ogg file is read whole, although its links differ in format', async () => {
    const links = ['-t 3 -c:a libvorbis', '-t 2 -ar 44100 -ac 2 -c:a libvorbis', '-t 1 -c:a libopus'];
    const paths = links.map((options, index) => encodeDemo(`link${index}.ogg`, options));
    writeFileSync(join(cwd, 'chain.ogg'), Buffer.concat(paths.map((path) => readFileSync(path))));
    const { samples, warnings } = await readAudio(join(cwd, 'chain.ogg'));
    expect([samples.length / 16_000, warnings]).toEqual([expect.closeTo(6, 1), []]);
    expect(computeMaxDifference(samples.subarray(-16_000), await readRecording(paths[2]))).toBe(0);
  });
});

test('the default track is read, a warning names the others, and --track selects one', async () => {
  const silence = ['-f', 'lavfi', '-t', '38', '-i', 'anullsrc=r=16000:cl=mono'];
  const path = encodeDemo('tracks.mp4', '-map 0 -map 1 -disposition:a:0 0 -disposition:a:1 default', silence);
  const [byDefault, first, third] = await Promise.all(
    [[], ['--track', '1'], ['--track', '3']].map((args) => runCommand(['detect', path, ...args])),
  );
  expect(byDefault.logs()).toEqual([expect.stringMatching(/reading audio track 2 .*not track 1 \(aac.*--track/)]);
  expect(listWindowLabels(byDefault.events())[0]).toBe('conversation');
  expect([first.stderr, listWindowLabels(first.events())[0]]).toEqual(['', 'ambient']);
  expect(third.logs()).toEqual([expect.stringContaining('no audio track 3; expected 1 to 2')]);
});

test.each([
  ['an empty ID3 comment', 'mp3', (audio) => [Buffer.from('ID3\x03\0\0\0\0\0\x0fCOMM\0\0\0\x05\0\0\x01eng\0'), audio]],
  ['a trailing APE tag', 'mp3', (audio) => [audio, Buffer.from('APETAGEX'.padEnd(600, 'x'))]],
  ['a trailing ID3v1 tag', 'flac', (audio) => [audio, Buffer.from('TAG'.padEnd(128, 'x'))]],
])('%s in an intact %s file is not damage', async (_, extension, addTag) => {
  const path = encodeDemo(`tagged.${extension}`, `-t 8 ${extension === 'mp3' ? '-id3v2_version 0' : ''}`);
  writeFileSync(path, Buffer.concat(addTag(readFileSync(path))));
  const { samples, warnings } = await readAudio(path);
  expect([samples.length / 16_000, warnings]).toEqual([expect.closeTo(8, 0), []]);
});

test('a file that declares audio and decodes to none gets a warning with both durations', async () => {
  const path = encodeDemo('hollow.m4a', '-aac_coder fast -movflags +faststart');
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill(0, bytes.indexOf('mdat') + 4));
  const run = await runCommand(['detect', path]);
  expect(run.logs()).toEqual([expect.stringMatching(/hollow\.m4a: .*38 s are declared, but 0 s were decoded/)]);
});

test('an MP4 file that needs seeking is rejected on standard input, and is not called damaged', async () => {
  const run = await runCommand(['detect', '-'], { input: readFileSync(encodeDemo('piped.m4a', '-aac_coder fast')) });
  expect([run.code, run.logs()]).toEqual([1, [expect.stringContaining('cannot be read from a pipe')]]);
});

test("Android's creation time is when recording stopped", async () => {
  const paths = [
    [38, '09:30:38'],
    [10, '09:30:48'],
  ].map(([seconds, stop]) => {
    const tags = `-metadata com.android.version=14 -metadata creation_time=2027-03-01T${stop}Z`;
    return encodeDemo(`Voice ${seconds}.m4a`, `-t ${seconds} -aac_coder fast -movflags use_metadata_tags ${tags}`);
  });
  const run = await runCommand(['detect', ...paths, '--join', '--timezone', 'UTC']);
  expect([run.stderr, run.events().find(({ at }) => at).at]).toEqual(['', '2027-03-01T09:30:00.000+00:00']);
  expect(run.events().at(-1).duration).toBeCloseTo(48, 0);
});
