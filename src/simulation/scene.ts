import { addBackground, addBreath, addSleeveRub, addSounds } from './backgrounds.ts';
import type { Environment } from './environments.ts';
import { addMusic } from './music.ts';
import type { Scenario } from './scenario.ts';
import { addTalkers, type SceneContext, type Talker } from './talkers.ts';
import { addTones } from './tones.ts';

/** Mixes in everything that sounds during one stay in an environment, and returns who speaks when. */
export function addScene(
  context: SceneContext,
  scenario: Scenario,
  environment: Environment,
  placementIsFree: boolean,
): Talker[] {
  const { acoustics, random } = context;
  const talkers = addTalkers(context, scenario, placementIsFree);
  addBackground(context, environment, acoustics.noiseDb);
  if (scenario.music) {
    // With no one speaking, the music may be a dry studio mix.
    const isDirect = placementIsFree && scenario.activities.length === 0 && random.bernoulli(0.5);
    const position = acoustics.drawTelevisionPosition();
    addMusic(context, scenario.music, isDirect ? { ...position, drrDb: random.uniform(5, 25) } : position);
  }

  const faintestDb = Math.min(0, ...talkers.map(({ role, levelDb }) => (role === 'partner' ? levelDb : 0)));
  if (random.bernoulli(0.55)) addSounds(context, environment, random.uniform(-25, 3) + faintestDb / 2);
  if (random.bernoulli(0.1)) addTones(context, random.uniform(-20, 3));
  if (random.bernoulli(environment.windProbability)) addBreath(context, random.uniform(-30, -3));
  if (random.bernoulli(0.15)) addSleeveRub(context, random.uniform(-25, 0));
  return talkers;
}
