// Loads everything that the app needs, then connects the three sources to the worker and the workspace.
import { describeError } from '../../src/common/errors.ts';
import { loadDetector } from './detector.ts';
import { getElement, setText } from './dom.ts';
import { prepareMicrophone, type Capture } from './microphone.ts';
import type { AnalysisInput } from './protocol.ts';
import { Session } from './session.ts';
import { Workspace } from './workspace.ts';

const DEMO_FILE = 'conversation.wav';

const showMessage = (text: string): void => setText(getElement('message'), text);

async function fetchDemo(): Promise<File> {
  const response = await fetch(DEMO_FILE);
  if (!response.ok) throw new Error(`GET ${response.url} returned HTTP status ${response.status}`);
  return new File([await response.blob()], DEMO_FILE, { type: 'audio/wav' });
}

const workspace = new Workspace();
// Files work without a microphone, so its failure is reported only when it is chosen.
const microphone = prepareMicrophone();
const resources = Promise.all([loadDetector(), fetchDemo(), microphone.catch(() => {})]);
let capture: Capture | undefined;
/** Counts the user's choices of a source, so that a slow permission prompt cannot override a later choice. */
let choiceCount = 0;

function closeMicrophone(): void {
  capture?.close();
  capture = undefined;
}

async function startSession(input: AnalysisInput): Promise<void> {
  const [detector] = await resources;
  const file = input.kind === 'file' ? input.file : undefined;
  const session = new Session(file?.name ?? 'Microphone', !file);
  showMessage('');
  workspace.showSession(session, file);
  detector.start(input, (updates) => {
    for (const update of updates) session.applyUpdate(update);
    if (session.message) showMessage(session.message);
    if (session.isMicrophone && session.status === 'failed') closeMicrophone();
    workspace.requestRender();
  });
}

async function openFiles([file, ...others]: Iterable<File>): Promise<void> {
  if (!file) return;
  choiceCount++;
  closeMicrophone();
  await startSession({ kind: 'file', file });
  if (others.length > 0) showMessage(`Only ${file.name} was opened. "talkspan detect" takes many files at once.`);
}

async function playDemo(): Promise<void> {
  const [, demo] = await resources;
  await openFiles([demo]);
  workspace.player.play();
}

async function startListening(): Promise<void> {
  const openMicrophone = await microphone;
  if (capture) return;
  const choiceIndex = ++choiceCount;
  const opened = await openMicrophone(() => {
    showMessage('The microphone was disconnected.');
    runAction(stopSession);
  });
  if (choiceIndex !== choiceCount) return opened.close();
  capture = opened;
  await startSession(opened.input);
}

async function stopSession(): Promise<void> {
  const [detector] = await resources;
  closeMicrophone();
  detector.stop();
}

function runAction(action: () => Promise<void>): void {
  action().catch((error: unknown) => showMessage(describeError(error)));
}

const fileInput = getElement<HTMLInputElement>('file');
getElement('demo').onclick = () => runAction(playDemo);
getElement('listen').onclick = () => runAction(startListening);
getElement('stop').onclick = () => runAction(stopSession);
getElement('open').onclick = () => fileInput.click();
fileInput.onchange = () => {
  runAction(() => openFiles(fileInput.files!));
  // Without this, choosing the same file again would fire no event.
  fileInput.value = '';
};

document.ondragover = (event) => {
  event.preventDefault();
  getElement('drop-target').hidden = !event.dataTransfer?.types.includes('Files');
};
getElement('drop-target').ondragleave = () => (getElement('drop-target').hidden = true);
document.ondrop = (event) => {
  event.preventDefault();
  getElement('drop-target').hidden = true;
  runAction(() => openFiles(event.dataTransfer!.files));
};

resources.then(
  () => {
    document.body.dataset.status = 'ready';
    getElement<HTMLFieldSetElement>('sources').disabled = false;
    setText(getElement('status'), 'Ready');
  },
  (error: unknown) => {
    setText(getElement('status'), 'Not loaded');
    showMessage(`The app could not be loaded: ${describeError(error)}`);
  },
);
