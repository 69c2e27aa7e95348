import type { Setting, Span } from '../common/events.ts';
import { FRAME_SAMPLES, FRAMES_PER_SECOND } from '../dsp/grid.ts';
import { createAcousticsSampler, type Placement } from './acoustics.ts';
import type { Condition } from './conditions.ts';
import type { Corpus } from './corpus.ts';
import { applyDevice, drawMicrophone } from './device.ts';
import { drawEnvironment } from './environments.ts';
import { loadMixerFft, Mixer } from './mixer.ts';
import type { Random } from './random.ts';
import { drawRoom } from './room.ts';
import { drawCondition, planCondition, planRoutine, type Activity, type Routine, type Scenario } from './scenario.ts';
import { addScene } from './scene.ts';
import { withScratch } from './scratch.ts';
import { secondsToSamples } from './signal.ts';
import type { Talker } from './talkers.ts';
import { drawVoice, type Voice } from './voice.ts';

/** What one device records from one wearer, with the truth about it. */
export interface Episode {
  samples: Float32Array;
  /** The wearer comes first. */
  talkers: Talker[];
  activities: Activity[];
  scenes: (Span & { setting: Setting })[];
}

export interface EpisodeOptions {
  /** A whole number. */
  seconds: number;
  placement: Placement;
  /** What the wearer does. Without it, one condition fills each scene. */
  routine?: Routine;
  /** Fills the whole episode. */
  condition?: Condition;
  /** Leaves out the device's processing, such as gain control and noise gates. */
  isUnprocessed?: boolean;
}

/** How long the wearer stays in one environment. */
const ROUTINE_SCENE_SECONDS = [120, 480] as const;
const CONDITION_SCENE_SECONDS = [12, 150] as const;

/** Simulates an episode. It depends only on the corpus, the options and the state of `random`. */
export async function renderEpisode(corpus: Corpus, options: EpisodeOptions, random: Random): Promise<Episode> {
  const { seconds, placement } = options;
  const fft = await loadMixerFft();
  const wearer = drawVoice(corpus, random);
  const microphone = drawMicrophone(corpus, random);
  const referenceSpectrum = random.bernoulli(0.4) ? wearer.speaker.spectrum : corpus.meanSpectrum;
  const drawAcoustics = createAcousticsSampler(placement, random);
  const knownPartners: Voice[] = [];

  const episode: Episode = {
    samples: new Float32Array(secondsToSamples(seconds)),
    talkers: [],
    activities: [],
    scenes: [],
  };
  for (let start = 0; start < seconds;) {
    const scenario = drawScenario(options, seconds - start, random);
    const environment = drawEnvironment(random, placement === 'free' ? scenario.partners?.levelDb[0] : undefined);
    const talkers = withScratch(() => {
      const mixer = new Mixer(fft, secondsToSamples(scenario.seconds), microphone);
      const room = drawRoom(corpus, environment.setting === 'outdoor', random);
      const acoustics = drawAcoustics(scenario, environment);
      const context = { corpus, mixer, room, random, acoustics, wearer, referenceSpectrum, knownPartners };
      const sceneTalkers = addScene(context, scenario, environment, placement === 'free');
      mixer.render(episode.samples.subarray(secondsToSamples(start)));
      return sceneTalkers;
    });
    appendTalkers(episode, talkers, start * FRAMES_PER_SECOND);
    episode.activities.push(
      ...scenario.activities.map((activity) => ({
        ...activity,
        start: start + activity.start,
        end: start + activity.end,
      })),
    );
    episode.scenes.push({ start, end: (start += scenario.seconds), setting: environment.setting });
  }

  await applyDevice(episode.samples, random, options.isUnprocessed);
  removeErasedSpeech(episode);
  return episode;
}

function drawScenario({ routine, condition }: EpisodeOptions, remainingSeconds: number, random: Random): Scenario {
  if (condition) return planCondition(condition, remainingSeconds);
  const [minSeconds, maxSeconds] = routine ? ROUTINE_SCENE_SECONDS : CONDITION_SCENE_SECONDS;
  const drawn = Math.round(random.uniform(minSeconds, maxSeconds));
  const seconds = remainingSeconds - drawn < minSeconds / 2 ? remainingSeconds : drawn;
  return routine ? planRoutine(routine, seconds, random) : planCondition(drawCondition(random), seconds);
}

/** Moves a scene's talkers onto the episode's timeline, on which the wearer is one talker. */
function appendTalkers({ samples, talkers }: Episode, sceneTalkers: Talker[], firstFrame: number): void {
  for (const talker of sceneTalkers) {
    const known = talker.role === 'wearer' ? talkers.at(0) : undefined;
    const activity = known?.activity ?? new Uint8Array(samples.length / FRAME_SAMPLES);
    activity.set(talker.activity, firstFrame);
    if (!known) talkers.push({ ...talker, activity });
  }
}

/** Speech that a noise gate has turned into half a second of digital silence is not in the recording. */
function removeErasedSpeech({ samples, talkers }: Episode): void {
  const minFrames = FRAMES_PER_SECOND / 2;
  for (let frame = 0, silentFrames = 0; frame < samples.length / FRAME_SAMPLES; frame++) {
    const isSilent = samples
      .subarray(frame * FRAME_SAMPLES, (frame + 1) * FRAME_SAMPLES)
      .every((sample) => sample === 0);
    silentFrames = isSilent ? silentFrames + 1 : 0;
    if (silentFrames >= minFrames)
      for (const { activity } of talkers) activity.fill(0, frame + 1 - minFrames, frame + 1);
  }
}
