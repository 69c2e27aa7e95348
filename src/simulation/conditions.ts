import type { Range } from './random.ts';

/** What the wearer does for a while. */
export type ActivityKind = 'dialogue' | 'single_exchange' | 'monologue' | 'phone_call' | 'remarks';

/** How partners sound where the microphone has no placement, as with headsets, table microphones and mixed tracks. */
export interface PartnerStyle {
  /** Relative to the wearer's voice. */
  levelDb: Range;
  /** Partners are as near the microphone as the wearer. */
  isClose?: true;
  /** Partners share the wearer's sex, age group and collection. */
  isSimilar?: true;
}

/** A situation that lasts for a whole scene. */
export interface Condition {
  name: string;
  /** Its weight when a condition is drawn. */
  weight: number;
  activity?: ActivityKind;
  partners?: PartnerStyle;
  others?: 'television' | 'bystanders' | 'music';
}

const USUAL: PartnerStyle = { levelDb: [-18, -1] };
const EQUAL: PartnerStyle = { levelDb: [-5, 2], isClose: true };
const AUDIBLE: PartnerStyle = { levelDb: [-12, -1] };

export const CONDITIONS: readonly Condition[] = [
  { name: 'conversation', weight: 11, activity: 'dialogue', partners: USUAL },
  { name: 'equal_partner', weight: 9, activity: 'dialogue', partners: EQUAL },
  { name: 'similar_equal_partner', weight: 4, activity: 'dialogue', partners: { ...EQUAL, isSimilar: true } },
  { name: 'similar_partner', weight: 3, activity: 'dialogue', partners: { ...USUAL, isSimilar: true } },
  { name: 'faint_partner', weight: 8, activity: 'dialogue', partners: { levelDb: [-36, -18] } },
  { name: 'single_exchange', weight: 4, activity: 'single_exchange', partners: USUAL },
  { name: 'conversation_over_television', weight: 3, activity: 'dialogue', partners: AUDIBLE, others: 'television' },
  { name: 'conversation_near_bystanders', weight: 2, activity: 'dialogue', partners: AUDIBLE, others: 'bystanders' },
  { name: 'monologue', weight: 18, activity: 'monologue' },
  { name: 'phone_call', weight: 11, activity: 'phone_call' },
  { name: 'talking_over_television', weight: 4, activity: 'phone_call', others: 'television' },
  { name: 'talking_near_bystanders', weight: 3, activity: 'phone_call', others: 'bystanders' },
  { name: 'no_speech', weight: 5 },
  { name: 'music', weight: 2, others: 'music' },
  { name: 'television', weight: 10, others: 'television' },
  { name: 'bystanders', weight: 10, others: 'bystanders' },
];
