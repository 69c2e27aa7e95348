import type { Environment } from './environments.ts';
import { drawResponse, FLAT, type FrequencyResponse } from './frequency-response.ts';
import type { Random, Range } from './random.ts';
import type { Scenario } from './scenario.ts';

export const WORN_PLACEMENTS = ['wrist', 'chest', 'head'] as const;
type WornPlacement = (typeof WORN_PLACEMENTS)[number];

/** Where the microphone is. With `free`, levels and reverberation are drawn directly, and follow from no geometry. */
export type Placement = WornPlacement | 'free';

/** How a sound source at one position reaches the microphone. */
export interface Position {
  /** Relative to a normal voice at `REFERENCE_METERS`. */
  levelDb: number;
  /** The direct-to-reverberant ratio. */
  drrDb: number;
  /** The body's attenuation of the direct path's high frequencies. */
  shadowDb?: number;
  frequencyResponse: FrequencyResponse;
}

/** The levels and reverberation of one scene. A source with several positions moves between them. */
export interface Acoustics {
  noiseDb: number;
  /** How much people raise their voices, which is already in their levels. */
  effortDb: number;
  drawWearerPositions(): Position[];
  drawPartnerPositions(): Position[];
  drawTelevisionPosition(): Position;
  drawBystanderPosition(): Position;
}

const REFERENCE_METERS = 0.4;
const MOUTH_METERS: Record<WornPlacement, Range> = { wrist: [0.25, 0.75], chest: [0.15, 0.3], head: [0.04, 0.15] };
const PARTNER_METERS: Range = [0.7, 2.2];
const TELEVISION_METERS: Range = [1.8, 4];
const BYSTANDER_METERS: Range = [2.5, 7];
/** The distance at which the direct sound of an omnidirectional source equals the reverberation. */
const CRITICAL_METERS: Record<'indoors' | 'outdoors', Range> = { indoors: [0.55, 1.7], outdoors: [3, 8] };
const MAX_SHADOW_DB: Record<WornPlacement, number> = { wrist: 9, chest: 9, head: 4 };
/** People speak up by this fraction of the noise level above `LOMBARD_ONSET_DB`. */
const LOMBARD_SLOPE = 0.45;
const LOMBARD_ONSET_DB = -22;

/**
 * Returns a function that draws the acoustics of each scene of one episode. What belongs to the wearer and the device,
 * such as the distance to a chest microphone, is the same in every scene.
 */
export function createAcousticsSampler(
  placement: Placement,
  random: Random,
): (scenario: Scenario, environment: Environment) => Acoustics {
  if (placement === 'free') {
    const wearerDrrDb = random.uniform(6, 30);
    return (scenario, environment) => drawFreeAcoustics(wearerDrrDb, scenario, environment, random);
  }
  const usualMeters = random.uniform(...MOUTH_METERS[placement]);
  return (_, environment) => drawGeometricAcoustics(placement, usualMeters, environment, random);
}

/** The direct path has energy directivity / distance², and the reverberation 1 / critical distance², for every source. */
function drawGeometricAcoustics(
  placement: WornPlacement,
  usualMeters: number,
  environment: Environment,
  random: Random,
): Acoustics {
  const criticalMeters = random.logUniform(
    ...CRITICAL_METERS[environment.setting === 'outdoor' ? 'outdoors' : 'indoors'],
  );
  const noiseDb = random.uniform(...environment.noiseDb);
  const effortDb = LOMBARD_SLOPE * Math.max(0, noiseDb - LOMBARD_ONSET_DB);
  const locate = (meters: number, directivity: number, sourceDb: number): Position => {
    const [direct, reverberant] = [directivity / meters ** 2, 1 / criticalMeters ** 2];
    return {
      levelDb: sourceDb + 10 * Math.log10((direct + reverberant) * REFERENCE_METERS ** 2),
      drrDb: 10 * Math.log10(direct / reverberant),
      frequencyResponse: drawResponse(1.5, random),
    };
  };

  const isMoving = placement === 'wrist' && random.bernoulli(0.75);
  return {
    noiseDb,
    effortDb,
    drawWearerPositions: () =>
      Array.from({ length: isMoving ? random.integer(2, 4) : 1 }, (_, index) => ({
        ...locate(index === 0 ? usualMeters : random.uniform(...MOUTH_METERS.wrist), 1, effortDb),
        shadowDb: random.uniform(0, MAX_SHADOW_DB[placement]),
      })),
    drawPartnerPositions() {
      const [meters, sourceDb] = [random.uniform(...PARTNER_METERS), effortDb + random.normal(2.5)];
      return Array.from({ length: random.bernoulli(0.4) ? 2 : 1 }, () =>
        locate(meters, random.uniform(0.8, 2), sourceDb),
      );
    },
    drawTelevisionPosition: () =>
      locate(random.uniform(...TELEVISION_METERS), random.uniform(1, 3), effortDb - random.uniform(0, 14)),
    drawBystanderPosition: () =>
      locate(random.uniform(...BYSTANDER_METERS), random.uniform(0.5, 2), effortDb - random.uniform(2, 16)),
  };
}

/** Covers what no worn geometry gives, such as headsets with faint crosstalk and mixes in which everyone is close. */
function drawFreeAcoustics(
  wearerDrrDb: number,
  { activities, partners }: Scenario,
  environment: Environment,
  random: Random,
): Acoustics {
  const partnerDb = partners ? random.uniform(...partners.levelDb) : 0;
  const faintestDb = Math.min(0, partnerDb);
  const noiseDb = Math.min(random.uniform(...environment.noiseDb), faintestDb - random.uniform(2, 8));
  // With the wearer silent, other voices are mostly as clear as a wearer's, so that clarity does not give the class.
  const isClear = activities.length === 0 && random.bernoulli(0.7);
  const limitOtherLevel = (levelDb: number): number =>
    isClear ? random.uniform(-6, 0) : Math.max(Math.min(levelDb, faintestDb - 4), noiseDb - 3);
  const bystanderDb = limitOtherLevel(random.uniform(-26, -12));

  /** A near talker is at times recorded in two positions, which differ in level, spectrum and reverberation. */
  const addMovement = (position: Position): Position[] => {
    if (!random.bernoulli(0.4)) return [position];
    const shiftDb = random.normal(2.5);
    const { levelDb, drrDb } = position;
    return [
      position,
      { levelDb: levelDb + shiftDb, drrDb: drrDb + shiftDb, frequencyResponse: drawResponse(2.5, random) },
    ];
  };
  return {
    noiseDb,
    effortDb: 0,
    drawWearerPositions: () => addMovement({ levelDb: 0, drrDb: wearerDrrDb, frequencyResponse: FLAT }),
    drawPartnerPositions() {
      const levelDb = Math.min(partnerDb + random.normal(2), partners!.levelDb[1]);
      if (partners!.isClose) {
        const drrDb = Math.max(6, wearerDrrDb + random.normal(3));
        return addMovement({ levelDb, drrDb, frequencyResponse: drawResponse(1, random) });
      }
      const drrDb = Math.max(-8, Math.min(wearerDrrDb + levelDb - random.uniform(2, 8), random.uniform(3, 12)));
      return [{ levelDb, drrDb, frequencyResponse: drawResponse(2.5, random) }];
    },
    drawTelevisionPosition: () => ({
      levelDb: limitOtherLevel(random.uniform(-22, -4)),
      drrDb: random.uniform(-8, 7),
      frequencyResponse: FLAT,
    }),
    drawBystanderPosition: () => ({
      levelDb: bystanderDb + random.normal(2),
      drrDb: random.uniform(-9, bystanderDb - noiseDb < 16 ? 6 : 3),
      frequencyResponse: drawResponse(2.5, random),
    }),
  };
}
