/** The sample rate in Hz to which all audio is resampled for analysis. */
export const SAMPLE_RATE = 16_000;

/** Speakers are scored once a frame. */
export const FRAMES_PER_SECOND = 10;
export const FRAME_SAMPLES = SAMPLE_RATE / FRAMES_PER_SECOND;

/** A streaming model takes audio in multiples of a token. */
export const TOKEN_SECONDS = 0.5;
export const TOKEN_SAMPLES = TOKEN_SECONDS * SAMPLE_RATE;
export const FRAMES_PER_TOKEN = TOKEN_SECONDS * FRAMES_PER_SECOND;

/** A windowed model's foreground speech detector takes one step at a time. */
export const STEP_SECONDS = 3;
export const STEP_SAMPLES = STEP_SECONDS * SAMPLE_RATE;
export const STEP_FRAMES = STEP_SECONDS * FRAMES_PER_SECOND;

/** A window gets one of the three classes. */
export const WINDOW_SECONDS = 30;
export const WINDOW_SAMPLES = WINDOW_SECONDS * SAMPLE_RATE;
export const WINDOW_FRAMES = WINDOW_SECONDS * FRAMES_PER_SECOND;
export const WINDOW_TOKENS = WINDOW_SECONDS / TOKEN_SECONDS;
export const WINDOW_STEPS = WINDOW_SECONDS / STEP_SECONDS;

/** A gap of this duration resets the window grid and the model's memory. */
export const RESTART_GAP_SECONDS = 3_600;

/** Returns the index of the interval of `intervalSamples` that holds a time, counted from `gridStart`. */
export const getGridIndex = (seconds: number, gridStart: number, intervalSamples: number): number =>
  Math.floor(Math.round((seconds - gridStart) * SAMPLE_RATE) / intervalSamples);
