/** Converts interleaved samples to mono. */
export type Downmix = (interleaved: Float32Array) => Float32Array;

/** Polarity is updated at this interval in frames, counted from the start of the stream. */
const UPDATE_FRAMES = 2048;
/** The correlation is estimated from one frame in this many. */
const SAMPLING_STRIDE = 8;
const SAMPLED_FRAMES = UPDATE_FRAMES / SAMPLING_STRIDE;
/** The fraction of the accumulated statistics that each update retains. */
const DECAY = 0.98;
/** Below this absolute correlation, a channel keeps its polarity. */
const MIN_CORRELATION = 0.3;

/** Creates a downmix that returns one of `channels` channels, by its `index` from 0. */
export function createChannelSelector(channels: number, index: number): Downmix {
  return (interleaved) => {
    const mono = new Float32Array(Math.floor(interleaved.length / channels));
    for (let i = 0; i < mono.length; i++) mono[i] = interleaved[i * channels + index];
    return mono;
  };
}

/** Creates a stateful downmix that averages the channels. One in opposite phase, which would cancel, is inverted. */
export function createChannelMixer(channels: number): Downmix {
  if (channels === 1) return (samples) => samples;
  const laterChannels = Array.from({ length: channels - 1 }, (_, i) => new AlignedChannel(channels, i + 1));
  return (interleaved) => {
    const mono = new Float32Array(Math.floor(interleaved.length / channels));
    for (const channel of laterChannels) channel.addTo(mono, interleaved);
    return mono;
  };
}

class AlignedChannel {
  private readonly channels: number;
  private readonly index: number;
  private sign = 1;
  private frameCount = 0;
  private sums = [0, 0, 0, 0, 0];
  private covariance = 0;
  private mixVariance = 0;
  private channelVariance = 0;

  constructor(channels: number, index: number) {
    this.channels = channels;
    this.index = index;
  }

  /** The second channel adds itself to the first, and each later one to the mix. The last takes the mean. */
  addTo(mix: Float32Array, interleaved: Float32Array): void {
    const { channels, index } = this;
    const [previous, stride] = index === 1 ? [interleaved, channels] : [mix, 1];
    const scale = index === channels - 1 ? 1 / channels : 1;
    for (let from = 0, to; from < mix.length; from = to) {
      to = Math.min(mix.length, from + UPDATE_FRAMES - this.frameCount);
      let [x, y, xx, yy, xy] = this.sums;
      for (let i = from + (-this.frameCount & (SAMPLING_STRIDE - 1)); i < to; i += SAMPLING_STRIDE) {
        const mixed = previous[i * stride];
        const sample = interleaved[i * channels + index];
        x += mixed;
        y += sample;
        xx += mixed * mixed;
        yy += sample * sample;
        xy += mixed * sample;
      }
      this.sums = [x, y, xx, yy, xy];
      const { sign } = this;
      for (let i = from; i < to; i++)
        mix[i] = (previous[i * stride] + sign * interleaved[i * channels + index]) * scale;
      this.frameCount += to - from;
      if (this.frameCount === UPDATE_FRAMES) this.updatePolarity();
    }
  }

  private updatePolarity(): void {
    const [x, y, xx, yy, xy] = this.sums;
    this.covariance = DECAY * this.covariance + xy - (x * y) / SAMPLED_FRAMES;
    this.mixVariance = DECAY * this.mixVariance + xx - (x * x) / SAMPLED_FRAMES;
    this.channelVariance = DECAY * this.channelVariance + yy - (y * y) / SAMPLED_FRAMES;
    const correlation = this.covariance / Math.sqrt(this.mixVariance * this.channelVariance);
    if (Math.abs(correlation) > MIN_CORRELATION) this.sign = Math.sign(correlation);
    this.sums = [0, 0, 0, 0, 0];
    this.frameCount = 0;
  }
}
