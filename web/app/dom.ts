/** Returns the element with an `id`, which index.html must have. */
export const getElement = <T extends HTMLElement = HTMLElement>(id: string): T => document.getElementById(id) as T;

/** Sets an element's text only if it differs, so that selections survive and screen readers do not repeat it. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Formats a position as `m:ss`, or as `h:mm:ss` from one hour. */
export function formatPosition(seconds: number): string {
  const totalSeconds = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(totalSeconds / 3600), Math.floor(totalSeconds / 60) % 60];
  const pad = (value: number): string => String(value).padStart(2, '0');
  return `${hours > 0 ? `${hours}:${pad(minutes)}` : minutes}:${pad(totalSeconds % 60)}`;
}

/** Formats a duration in its two largest units, such as `3 min 20 s`. */
export function formatDuration(seconds: number): string {
  const totalSeconds = Math.round(seconds);
  if (totalSeconds < 60) return `${totalSeconds} s`;
  const minutes = Math.floor(totalSeconds / 60);
  return minutes < 60 ? `${minutes} min ${totalSeconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
