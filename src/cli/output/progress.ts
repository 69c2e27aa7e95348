import { createRequire } from 'node:module';
import type * as CliProgress from 'cli-progress';
import { escapeControlCharacters } from '../../common/text.ts';

/** The bar appears after this delay, so that short runs show none. */
const DELAY_MS = 500;

/** A progress bar on stderr, if that is a terminal. */
export class ProgressBar {
  private readonly enabled: boolean;
  private bar?: CliProgress.SingleBar;
  private readonly createdMs = performance.now();

  constructor(enabled = true) {
    this.enabled = enabled;
  }

  /** Updates the bar. `fraction` is from 0 to 1. */
  show(fraction: number, label: string): void {
    if (!this.enabled || !process.stderr.isTTY || performance.now() - this.createdMs < DELAY_MS) return;
    const [value, payload] = [Math.min(1, fraction), { label: escapeControlCharacters(label) }];
    if (this.bar) return this.bar.update(value, payload);
    const { SingleBar, Presets } = createRequire(import.meta.url)('cli-progress') as typeof CliProgress;
    const format = '{bar} {percentage}%  {eta_formatted} left  {label}';
    this.bar = new SingleBar(
      { format, barsize: 24, etaBuffer: 500, clearOnComplete: true, linewrap: true },
      Presets.shades_classic,
    );
    this.bar.start(1, value, payload);
  }

  /** Removes the bar. */
  stop(): void {
    this.bar?.stop();
  }
}
