import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, globSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { createTemporaryDirectory, MAIN, ROOT } from '../support/command.ts';
import { serveDirectory } from '../support/static-server.ts';

const MAX_INSTALLED_PACKAGES = 70;
const MAX_TARBALL_BYTES = 10e6;
const PAGES = globSync(['{README,CONTRIBUTING}.md', '{docs,models}/**/*.md'], { cwd: ROOT });

function runProgram(cwd, command, ...args) {
  const env = { ...process.env, NODE_PATH: '' };
  try {
    return execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', timeout: 280_000 });
  } catch (error) {
    // The compiler reports on stdout.
    throw Object.assign(error, { message: `${error.message}\n${error.stdout}` });
  }
}

const runShell = (cwd, line) =>
  runProgram(cwd, 'bash', '-o', 'pipefail', '-c', `PATH=node_modules/.bin:$PATH; ${line}`);
const readPage = (page) => readFileSync(join(ROOT, page), 'utf8');
const listCodeBlocks = (language, pages = PAGES) =>
  pages.flatMap((page) =>
    [...readPage(page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, code]) => code),
  );
const listCommands = (language, pages) =>
  listCodeBlocks(language, pages)
    .flatMap((code) => code.split('\n'))
    .filter((line) => /(^|\$ |\| |npx )talkspan /.test(line));

/** Installs talkspan into a new project, with the recordings that the docs name. */
function installPackage(getSpecifier) {
  const cwd = createTemporaryDirectory({ 'package.json': '{ "type": "module" }' });
  runProgram(cwd, 'npm', 'install', '--prefer-offline', '--no-audit', getSpecifier(cwd));
  for (const path of ['monday.wav', 'recordings/20270301_090000.wav', 'study/P01/20270301_090000.wav']) {
    cpSync(join(cwd, 'node_modules/talkspan/demo/conversation.wav'), join(cwd, path));
  }
  return cwd;
}

/** Type-checks files as a user's strict project does, with the declarations of every package included. */
function checkTypes(cwd, files, ...options) {
  const compiler = join(ROOT, 'node_modules/typescript-7/bin/tsc');
  const typeRoots = ['--typeRoots', join(ROOT, 'node_modules/@types')];
  runProgram(cwd, 'node', compiler, '--strict', '--module', 'nodenext', ...typeRoots, ...options, ...files);
}

/** Compiles and runs the TypeScript examples of some pages, and returns their outputs. */
function runExamples(cwd, pages) {
  const names = listCodeBlocks('ts', pages).map((code, index) => {
    writeFileSync(join(cwd, `example${index}.ts`), code);
    return `example${index}`;
  });
  checkTypes(
    cwd,
    names.map((name) => `${name}.ts`),
    '--types',
    'node',
  );
  return names.map((name) => runProgram(cwd, 'node', `${name}.js`));
}

function expectReadmeRuns(cwd) {
  expect(runShell(cwd, 'npx talkspan detect monday.wav --format table')).toContain('1 conversation');
  for (const command of listCommands('sh', ['README.md'])) runShell(cwd, command);
  expect(existsSync(join(cwd, 'report/diary.html'))).toBe(true);
  expect(runExamples(cwd, ['README.md'])[0]).toContain("type: 'conversation'");
}

describe('installed from a git URL', () => {
  test("the README's commands and example run, and the browser app is built", () => {
    const cwd = installPackage(() => `git+${pathToFileURL(ROOT)}`);
    expectReadmeRuns(cwd);
    expect(existsSync(join(cwd, 'node_modules/talkspan/dist/web/app/engine.bin'))).toBe(true);
  });
});

describe('installed from npm pack', () => {
  const { exports, peerDependencies } = JSON.parse(readPage('package.json'));
  let cwd, tarball;
  beforeAll(() => {
    cwd = installPackage((directory) => {
      tarball = runProgram(directory, 'npm', 'pack', '--silent', ROOT).trim().split('\n').at(-1);
      return tarball;
    });
  });

  test(`the install adds at most ${MAX_INSTALLED_PACKAGES} packages, and no optional peer`, () => {
    const { packages } = JSON.parse(readFileSync(join(cwd, 'node_modules/.package-lock.json'), 'utf8'));
    expect(Object.keys(packages)).toContain('node_modules/talkspan');
    expect(Object.keys(packages).length).toBeLessThanOrEqual(MAX_INSTALLED_PACKAGES);
    expect(Object.keys(peerDependencies).filter((name) => `node_modules/${name}` in packages)).toEqual([]);
    expect(readFileSync(join(cwd, tarball)).length).toBeLessThan(MAX_TARBALL_BYTES);
  });

  test('the package holds every file that its code resolves, and every page', () => {
    const resolvedPaths = globSync(join(ROOT, 'src/**/*.ts')).flatMap((path) =>
      [...readFileSync(path, 'utf8').matchAll(/resolvePackagePath\('(.+?)'\)/g)].map(([, match]) => match),
    );
    const pageScripts = globSync('web/*/main.ts', { cwd: ROOT }).map((path) => `dist/${dirname(path)}/main.js`);
    const paths = [...resolvedPaths, ...pageScripts, ...PAGES];
    expect(paths.filter((path) => !existsSync(join(cwd, 'node_modules/talkspan', path)))).toEqual([]);
  });

  test("the README's commands and example run", () => expectReadmeRuns(cwd));

  test('the commands and examples of the other pages run', () => {
    const pages = PAGES.filter((page) => page !== 'README.md').sort();
    writeFileSync(
      join(cwd, 'labels.csv'),
      listCodeBlocks('csv').find((text) => text.startsWith('file,start_s')),
    );
    writeFileSync(join(cwd, 'rules.yaml'), listCodeBlocks('yaml', ['docs/contexts.md'])[0]);
    const commands = [
      'talkspan detect monday.wav --out turns.rttm',
      'talkspan agent --assume crowd --rules rules.yaml --query mail --silent',
      ...listCommands('sh', pages),
    ];
    for (const command of commands) runShell(cwd, command);
    expect(runExamples(cwd, pages)).not.toContain('');
  });

  test.each(Object.keys(exports).filter((key) => exports[key].types))(
    'the types of the entry point %s compile under strict, without skipLibCheck',
    (key) => {
      writeFileSync(join(cwd, 'types.ts'), `export * from '${join('talkspan', key)}';`);
      checkTypes(cwd, ['types.ts'], '--noEmit', '--types', 'node', '--lib', 'es2024');
      if (key === './core') checkTypes(cwd, ['types.ts'], '--noEmit', '--lib', 'es2024,dom');
    },
  );

  test.each([
    ['listen ble', '@stoprocent/noble'],
    ['listen replay:monday.wav --sink mqtt://ADDRESS/events', 'mqtt'],
    ['batch study --out queued --queue redis://ADDRESS', 'bullmq', 'ioredis'],
    ['worker redis://ADDRESS', 'bullmq', 'ioredis'],
    ['train recordings --out runs/conversation', '@tensorflow/tfjs-node', 'onnx-proto'],
    ['train recordings --context --yamnet yamnet --out runs/context', '@tensorflow/tfjs-node', '@litertjs/core'],
  ])('"talkspan %s" exits 1 with the command that installs its peers', async (command, ...peers) => {
    await using server = createServer((socket) => socket.destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const line = `timeout 60 talkspan ${command.replace('ADDRESS', `127.0.0.1:${server.address().port}`)}`;
    const output = runShell(cwd, `${line} 2>&1; echo "exit code $?"`);
    expect(output).toMatch(/exit code 1\n$/);
    for (const peer of peers) expect(output).toMatch(new RegExp(`npm install [^"]*${peer}@\\d`));
  });

  describe('talkspan/core, bundled by esbuild with no options', () => {
    // The rate is not 16 kHz, so that the resampler runs too.
    const PROGRAM = `
      import { detect, pushSource } from 'talkspan/core';
      const input = pushSource({ rate: 16_001 });
      input.pipe(detect({ context: true })).subscribe((event) => {
        if (event.type === 'conversation') console.log(JSON.stringify([event.start, event.end]));
      });
      readDemo().then((bytes) => {
        input.push(new Int16Array(new Uint8Array(bytes).buffer, 44));
        input.end();
      });`;

    function bundleProgram(readDemo, outputPath, ...options) {
      writeFileSync(join(cwd, 'program.js'), `${readDemo};${PROGRAM}`);
      const esbuild = join(ROOT, 'node_modules/.bin/esbuild');
      expect(
        runShell(cwd, `${esbuild} program.js --bundle --outfile=${outputPath} ${options.join(' ')} 2>&1`),
      ).not.toMatch(/warning/i);
    }

    function expectDemoConversation(output) {
      const [start, end] = JSON.parse(output);
      expect(Math.max(Math.abs(start - 4.2), Math.abs(end - 24.7))).toBeLessThan(1);
    }

    test.each([
      ['cjs', 'out/program.cjs'],
      ['esm', 'out/program.mjs'],
    ])('runs in Node as %s', (format, outputPath) => {
      const readDemo = "import { readFile } from 'node:fs/promises'; const readDemo = () => readFile('monday.wav')";
      bundleProgram(readDemo, outputPath, '--platform=node', `--format=${format}`);
      expectDemoConversation(runProgram(cwd, 'node', outputPath));
    });

    test('runs in Chromium, given the files that docs/core.md copies', async () => {
      const peerPath = join(cwd, 'node_modules/onnxruntime-web');
      symlinkSync(join(ROOT, 'node_modules/onnxruntime-web'), peerPath);
      try {
        bundleProgram("const readDemo = async () => (await fetch('monday.wav')).arrayBuffer()", 'public/main.js');
        for (const [line] of readPage('docs/core.md').matchAll(/(?<=^\$ )cp .*/gm)) runShell(cwd, line);
      } finally {
        rmSync(peerPath);
      }
      cpSync(join(cwd, 'monday.wav'), join(cwd, 'public/monday.wav'));
      writeFileSync(join(cwd, 'public/index.html'), '<script src="main.js"></script>');
      await using server = await serveDirectory(join(cwd, 'public'));
      await using browser = await chromium.launch({ executablePath: runProgram(cwd, 'which', 'chromium').trim() });
      const page = await browser.newPage();
      const output = new Promise((resolve, reject) => {
        page.on('console', (message) => message.type() === 'log' && resolve(message.text())).on('pageerror', reject);
      });
      await page.goto(`${server.url}/index.html`);
      expectDemoConversation(await output);
    });
  });
});

// These commands need a device, a corpus, a server or a person.
test('the commands that the docs show after a prompt use options that exist', () => {
  const helpTexts = new Map();
  for (const line of listCommands('console')) {
    // The second word may be a subcommand.
    const help = helpTexts.getOrInsertComputed(/talkspan (\w+( [a-z]+)?)/.exec(line)[1], (words) =>
      runProgram(ROOT, 'node', MAIN, ...words.split(' '), '--help'),
    );
    for (const option of line.match(/--[a-z-]+/g) ?? []) expect(help).toMatch(new RegExp(`^  ${option} `, 'm'));
  }
});

test('every relative link in the docs has a target', () => {
  const formatAnchor = (title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  function hasTarget(page, path, anchor) {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(ROOT, target))) return false;
    return !anchor || [...readPage(target).matchAll(/^#+ (.*)/gm)].some(([, title]) => formatAnchor(title) === anchor);
  }
  const brokenLinks = PAGES.flatMap((page) =>
    [...readPage(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => !hasTarget(page, path, anchor))
      .map(([link]) => `${page}: ${link}`),
  );
  expect(brokenLinks).toEqual([]);
});
