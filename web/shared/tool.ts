// The DOM, status and server access of the labelling and review pages.
import { sleep } from '../../src/common/timeout.ts';

const RETRY_DELAY_MS = 1_000;

type Parameters = Record<string, string | number>;

export const getElement = <T extends HTMLElement = HTMLElement>(selector: string): T =>
  document.querySelector<T>(selector)!;

/** Creates an element. Children that are strings become text nodes, never markup. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Clears a canvas, matches it to its displayed size, and returns a context whose unit is the CSS pixel. */
export function resetCanvas(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext('2d')!;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export function showStatus(state: 'idle' | 'saved' | 'failed', text: string): void {
  Object.assign(getElement('#status'), { textContent: text }).dataset.state = state;
}

export const showFailure = (subject: string, error: unknown): void =>
  showStatus('failed', `${subject}: ${(error as Error).message}.`);

/** Returns the URL of an API path, with the page's token. */
export function getApiUrl(path: string, parameters: Parameters = {}): string {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  return `${path}?${new URLSearchParams({ ...parameters, token })}`;
}

/**
 * Sends a request: a POST if it has a `body`, otherwise a GET. While the server is unreachable, the status says so and
 * the request is repeated, so it must be idempotent.
 *
 * @throws Error with the server's message, if the status is not 2xx.
 */
export async function callServer(path: string, parameters?: Parameters, body?: object): Promise<Response> {
  const sendRequest = (): Promise<Response | undefined> =>
    fetch(getApiUrl(path, parameters), body && { method: 'POST', body: JSON.stringify(body) }).catch(() => undefined);
  let response = await sendRequest();
  while (!response) {
    const advice = 'The talkspan server is not running. Keep this page open: it continues when the server restarts.';
    if (body || getElement('#status').dataset.state !== 'failed')
      showStatus('failed', body ? `Not saved yet. ${advice}` : advice);
    await sleep(RETRY_DELAY_MS);
    response = await sendRequest();
    if (response) showStatus('idle', 'The server is running again');
  }
  if (response.status === 401) throw new Error('this link is no longer valid; open the one that talkspan printed');
  if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
  return response;
}
