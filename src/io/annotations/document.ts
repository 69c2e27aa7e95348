import type { Span } from '../../common/events.ts';

/** A labelled interval, in seconds on the document's timeline. */
export interface Annotation extends Span {
  text: string;
}

export interface Tier {
  /** Empty for Audacity labels that have no `tier: ` prefix. */
  name: string;
  /** Whether it describes the annotations of another tier, as a translation does. */
  isDependent?: boolean;
  annotations: Annotation[];
}

/** A media file that a document links. */
export interface MediaLink {
  /** Where it may be, in order of preference. A relative path is relative to the document. */
  paths: string[];
  isVideo: boolean;
  /** The position in the file of the document's time 0, in seconds. */
  originSeconds: number;
}

/** The content of an ELAN, Praat or Audacity file. */
export interface AnnotationDocument {
  tiers: Tier[];
  media: MediaLink[];
}
