import type { Observable } from 'rxjs';
import { concat } from '../../dsp/arrays.ts';
import { FRAME_SAMPLES, FRAMES_PER_TOKEN, getGridIndex, SAMPLE_RATE, TOKEN_SAMPLES } from '../../dsp/grid.ts';
import { loadFeatures } from '../../models/features.ts';
import type { WindowModel } from '../../models/model.ts';
import { FRAME_OUTPUTS } from '../../models/streaming-model.ts';
import type { TokenReport } from '../fusion/streaming-fusion.ts';

const CONVERSATION = FRAME_OUTPUTS.indexOf('conversation');

/** 100 ms of the 16 kHz audio that a gate lets through. */
export interface OpenFrame {
  /** When it ends, in seconds on the timeline. */
  end: number;
  samples: Float32Array;
}

/** What a model makes of some frames. */
export interface SpeechActivity {
  wearer: boolean[];
  anyone: boolean[];
  /** The highest "in conversation" score that has become final. A windowed model gives 0. */
  conversationScore: number;
}

/** Tells a gate's policy who speaks in the audio that the gate lets through. */
export interface SpeechMonitor {
  /** Whether an analysis at this time, in seconds, would cover all the frames so far. */
  isAnalysisComplete(seconds: number): boolean;
  /** Takes contiguous frames up to the current one. The result leaves out any at the end that the model has not reached. */
  analyze(frames: readonly OpenFrame[]): Promise<SpeechActivity>;
}

/** With a windowed model, the wearer is whoever sounds near. */
export async function createWindowMonitor(model: WindowModel): Promise<SpeechMonitor> {
  const { features } = model.manifest;
  const [computeFeatures, runFsd] = [await loadFeatures(features), model.createFsd()];
  return {
    isAnalysisComplete: () => true,
    async analyze(frames) {
      const values = computeFeatures(concat(frames.map(({ samples }) => samples)));
      const { scores } = await runFsd({ spectrogram: { values, columns: features.bands } });
      const [wearer, anyone] = [0, 1].map((column) => frames.map((_, row) => scores.values[2 * row + column] > 0.5));
      return { wearer, anyone, conversationScore: 0 };
    },
  };
}

/** The output of a gate, as detection receives it. */
export interface GateOutput {
  /** Whether it must be resampled, which holds back its last few samples. */
  readonly isResampled: boolean;
  /** Resolves when every later stage has processed the audio so far. */
  waitForDelivery(): Promise<void>;
}

/** With a streaming model, the wearer is whom its memory recognizes. This reads what detection computes anyway. */
export class StreamingMonitor implements SpeechMonitor {
  private readonly output: GateOutput;
  private readonly reports: TokenReport[] = [];
  private gridStart = 0;

  constructor(output: GateOutput, reports: Observable<TokenReport>) {
    this.output = output;
    reports.subscribe((report) => this.reports.push(report));
  }

  isAnalysisComplete(seconds: number): boolean {
    const sampleCount = Math.round((seconds - this.gridStart) * SAMPLE_RATE) - Number(this.output.isResampled);
    return sampleCount % TOKEN_SAMPLES < FRAME_SAMPLES;
  }

  async analyze(frames: readonly OpenFrame[]): Promise<SpeechActivity> {
    await this.output.waitForDelivery();
    const firstIndex = getFrameIndex(frames[0].end) - 1;
    const activity: SpeechActivity = { wearer: [], anyone: [], conversationScore: 0 };
    for (const { gridStart, speechScores, tokens } of this.reports.splice(0)) {
      this.gridStart = gridStart;
      tokens.forEach(({ start, end, provisional, finalized }, token) => {
        const [from, to] = [getFrameIndex(start) - firstIndex, getFrameIndex(end) - firstIndex];
        if (to <= 0) return;
        for (let index = Math.max(0, from); index < to; index++) {
          activity.wearer[index] = provisional[2 * (index - from)] > 0.5;
          activity.anyone[index] = speechScores[2 * (token * FRAMES_PER_TOKEN + index - from) + 1] > 0.5;
        }
        for (const { frames: scores } of finalized)
          activity.conversationScore = Math.max(activity.conversationScore, scores[CONVERSATION]);
      });
    }
    return activity;
  }
}

const getFrameIndex = (seconds: number): number => getGridIndex(seconds, 0, FRAME_SAMPLES);
