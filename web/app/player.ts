/** Plays a local file through the browser, which reads it from disk as it goes. */
export class Player {
  private readonly audio = new Audio();
  /** The cursor while the browser has nothing that it can play. */
  private fallbackTime = 0;

  /** @param onChange - Called when playback starts, stops or becomes possible. */
  constructor(onChange: () => void) {
    for (const type of ['play', 'pause', 'loadedmetadata', 'error', 'seeked']) {
      this.audio.addEventListener(type, onChange);
    }
  }

  get canPlay(): boolean {
    return this.audio.hasAttribute('src') && !this.audio.error;
  }

  get isPlaying(): boolean {
    return this.canPlay && !this.audio.paused;
  }

  /** The position of the cursor, in seconds. */
  get time(): number {
    return this.canPlay ? this.audio.currentTime : this.fallbackTime;
  }

  /** Replaces the file. With none, the player only holds a cursor. */
  loadFile(file: File | undefined): void {
    URL.revokeObjectURL(this.audio.src);
    if (file) this.audio.src = URL.createObjectURL(file);
    else this.audio.removeAttribute('src');
    this.audio.load();
    this.fallbackTime = 0;
  }

  seekTo(time: number): void {
    this.audio.currentTime = this.fallbackTime = time;
  }

  play(): void {
    // A rejection leaves the player paused, which the page shows.
    if (this.canPlay) this.audio.play().catch(() => {});
  }

  togglePlayback(): void {
    if (this.isPlaying) this.audio.pause();
    else this.play();
  }
}
