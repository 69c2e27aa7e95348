import type { Interval } from '../../src/results/intervals.ts';

const MAX_TILE_COUNT = 1_000;
/** A tile that failed is requested again after this long, if it is still in view. */
const RETRY_DELAY_MS = 5_000;

interface Tile<T> {
  value?: T;
  error?: Error;
  expiresMs: number;
}

/** Caches data in tiles of a fixed duration. It loads one tile at a time, so that playback is not delayed. */
export class TileCache<T> {
  readonly tileMs: number;
  private readonly loadTile: (range: Interval) => Promise<T>;
  private readonly onLoad: () => void;
  private readonly tiles = new Map<number, Tile<T>>();
  private isLoading = false;

  constructor(tileMs: number, loadTile: (range: Interval) => Promise<T>, onLoad: () => void) {
    this.tileMs = tileMs;
    this.loadTile = loadTile;
    this.onLoad = onLoad;
  }

  /** Returns the tile that contains an instant, if it is loaded. */
  getTile(ms: number): T | undefined {
    return this.tiles.get(Math.floor(ms / this.tileMs))?.value;
  }

  /** Returns the known tiles of `range`, and starts to load the missing one that is nearest to `focusMs`. */
  requestTiles(range: Interval, focusMs: number): Tile<T>[] {
    const firstIndex = Math.floor(range.startMs / this.tileMs);
    const indices = Array.from({ length: Math.ceil(range.endMs / this.tileMs) - firstIndex }, (_, i) => firstIndex + i);
    const getDistance = (index: number): number => Math.abs((index + 0.5) * this.tileMs - focusMs);
    const missing = indices.filter((index) => (this.tiles.get(index)?.expiresMs ?? 0) < Date.now());
    if (missing.length > 0 && !this.isLoading)
      void this.load(missing.sort((a, b) => getDistance(a) - getDistance(b))[0]);
    return indices.flatMap((index) => this.tiles.get(index) ?? []);
  }

  private async load(index: number): Promise<void> {
    this.isLoading = true;
    const tile = await this.loadTile({ startMs: index * this.tileMs, endMs: (index + 1) * this.tileMs }).then(
      (value) => ({ value, expiresMs: Infinity }),
      (error: Error) => ({ error, expiresMs: Date.now() + RETRY_DELAY_MS }),
    );
    if (this.tiles.size >= MAX_TILE_COUNT) this.tiles.delete(this.tiles.keys().next().value!);
    this.tiles.set(index, tile);
    this.isLoading = false;
    this.onLoad();
  }
}
