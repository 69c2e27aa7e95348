import { LABELS, SPEAKERS, type Label, type Span, type Speaker } from '../../common/events.ts';
import type { Tier } from '../../io/annotations/document.ts';
import { normalizeName } from '../../io/table.ts';
import { DEFAULT_HOLD_SECONDS } from '../../operators/conversations/conversations.ts';
import { getLatestEnd, splitAtSilence } from '../../operators/conversations/turn-statistics.ts';
import type { Reference } from '../reference.ts';
import { compareStarts, SpanSet } from '../spans.ts';

/** What the annotations of a tier, or those with a label, can mean. */
export const ROLES = [...SPEAKERS, ...LABELS, 'annotated', 'excluded', 'ignore'] as const;

export type Role = (typeof ROLES)[number];

/** Names and their roles, in order of precedence. Case is ignored, and `*` in a name matches any text. */
export type RoleMap = readonly (readonly [name: string, role: Role])[];

export interface RoleOptions {
  /** The wearer's name as a speaker, tier or label. The default is `wearer`. */
  wearer?: string;
  tierRoles?: RoleMap;
  labelRoles?: RoleMap;
}

/** The tier of talkspan's exports that gives each window's class. */
const WINDOW_TIER = 'window';
/** The other tiers of talkspan's exports, whose names are not roles. */
const EXPORT_TIER_ROLES: RoleMap = [
  ['gap', 'excluded'],
  ['context', 'ignore'],
  ['recording', 'ignore'],
];
/** In a conversation tier, these labels mark the time outside conversations. */
const NEGATIVE_LABEL = /^(no|none|false|0|(no|not|non)_?conversation)$/;
const MAX_LISTED_NAMES = 8;

/** An annotation file uses a name that has no role. This is a mistake in the options, and not in one file. */
export class UnknownRoleError extends Error {
  override readonly name = 'UnknownRoleError';
}

interface Assigned extends Span {
  role: Role;
  isWindow: boolean;
}

/**
 * Converts the tiers of an annotation file to ground truth.
 *
 * An annotation's role is the first of these that applies: its label in `labelRoles`; its tier, if that is the
 * wearer, in `tierRoles` or named as a role; its label, if that is the wearer or a role; a name with `*` in either map.
 *
 * @param defaultRole - For names that have no other. Without it, such a name is an error, unless its tier is dependent.
 * @throws UnknownRoleError that lists the names without a role.
 */
export function createReference(tiers: readonly Tier[], options: RoleOptions, defaultRole?: Role): Reference {
  const { wearer = 'wearer', tierRoles = [], labelRoles = [] } = options;
  const [findTierRole, findLabelRole] = [tierRoles, labelRoles].map((map) => createLookup(map, false));
  const [findTierPattern, findLabelPattern] = [tierRoles, labelRoles].map((map) => createLookup(map, true));
  const findExportRole = createLookup(EXPORT_TIER_ROLES, false);
  const findOwnRole = (name: string): Role | undefined => ROLES.find((role) => role === name);
  // RTTM has only speakers, so there a name such as `ambient` is a person's.
  const findNamedRole = (name: string): Role | undefined =>
    defaultRole && name !== 'background' ? undefined : findOwnRole(name);
  const wearerName = normalizeName(wearer);

  const assigned: Assigned[] = [];
  const declaredRoles = new Set<Role>(defaultRole ? ['wearer'] : []);
  const unknown = new Set<string>();
  for (const { name: writtenName, isDependent, annotations } of tiers) {
    const name = normalizeName(writtenName);
    const isWindow = name === WINDOW_TIER;
    const tierRole =
      name === wearerName ? 'wearer' : (findTierRole(name) ?? findNamedRole(name) ?? findExportRole(name));
    if (tierRole) declaredRoles.add(tierRole);
    if (tierRole === 'ignore') continue;
    for (const { start, end, text } of annotations) {
      const label = normalizeName(text);
      const ownRole = label === wearerName ? 'wearer' : findNamedRole(label.replace(/_?\d+$/, ''));
      const inheritedRole = tierRole === 'conversation' ? selectConversationRole(label, ownRole) : tierRole;
      const role =
        findLabelRole(label) ??
        inheritedRole ??
        (isDependent ? 'ignore' : (ownRole ?? findLabelPattern(label) ?? findTierPattern(name) ?? defaultRole));
      if (role) assigned.push({ start, end, role, isWindow });
      else unknown.add(name ? `tier "${writtenName}"` : `label "${text}"`);
    }
  }
  if (unknown.size > 0) throw new UnknownRoleError(describeUnknownNames([...unknown]));
  return collectReference(assigned.sort(compareStarts), declaredRoles);
}

/** A conversation tier may also label the time between conversations. */
function selectConversationRole(label: string, ownRole?: Role): Role {
  if (NEGATIVE_LABEL.test(label)) return 'ignore';
  return ownRole && !isSpeaker(ownRole) ? ownRole : 'conversation';
}

function createLookup(map: RoleMap, usesPatterns: boolean): (name: string) => Role | undefined {
  const entries = map
    .filter(([name]) => name.includes('*') === usesPatterns)
    .map(([name, role]) => {
      const parts = normalizeName(name).split('*');
      return { pattern: new RegExp(`^${parts.map((part) => RegExp.escape(part)).join('.*')}$`, 's'), role };
    });
  return (name) => entries.find(({ pattern }) => pattern.test(name))?.role;
}

function describeUnknownNames(names: readonly string[]): string {
  const listed = names.slice(0, MAX_LISTED_NAMES).join(', ') + (names.length > MAX_LISTED_NAMES ? ' and others' : '');
  return (
    `no role for ${listed}; name the wearer with --wearer, and give the rest a role with --tier NAME=ROLE or ` +
    `--label TEXT=ROLE, where ROLE is one of ${ROLES.join(', ')}`
  );
}

const isSpeaker = (role: Role): role is Speaker => SPEAKERS.some((speaker) => speaker === role);
const isClass = (role: Role): role is Label => LABELS.some((label) => label === role);

/** @param declaredRoles - The roles of whole tiers. An empty tier states that there is nothing of its kind. */
function collectReference(assigned: readonly Assigned[], declaredRoles: ReadonlySet<Role>): Reference {
  const selectSpans = (matches: (span: Assigned) => boolean): Span[] =>
    assigned.filter(matches).map(({ start, end }) => ({ start, end }));
  const speech = assigned.flatMap(({ start, end, role }) => (isSpeaker(role) ? [{ start, end, speaker: role }] : []));
  const classes = assigned.flatMap(({ start, end, role, isWindow }) =>
    isClass(role) && (isWindow || role !== 'conversation') ? [{ start, end, label: role }] : [],
  );
  const windows = selectSpans(({ isWindow }) => isWindow);
  const marked = selectSpans(({ role, isWindow }) => role === 'conversation' && !isWindow);
  const annotated = selectSpans(({ role }) => role === 'annotated');

  const hasTurns = declaredRoles.has('wearer') || speech.some(({ speaker }) => speaker !== 'background');
  let conversations: Span[] | undefined;
  if (marked.length > 0 || declaredRoles.has('conversation')) {
    conversations = new SpanSet(marked).list();
  } else if (!hasTurns) {
    conversations = groupWindows(classes.filter(({ label }) => label === 'conversation'));
  }
  // Whoever speaks outside every conversation is not a partner.
  const inConversation = conversations && new SpanSet(conversations);
  const turns = speech.map((turn) =>
    turn.speaker === 'partner' && inConversation?.measure(turn) === 0
      ? { ...turn, speaker: 'background' as const }
      : turn,
  );
  const hasRanges = annotated.length > 0 || declaredRoles.has('annotated');
  return {
    turns: hasTurns ? turns : undefined,
    conversations,
    classes,
    ranges: hasRanges ? annotated : windows.length > 0 ? new SpanSet([...windows, ...marked]).list() : undefined,
    excluded: selectSpans(({ role }) => role === 'excluded'),
  };
}

/** Groups `conversation` windows, in order of start, that are less than the default hold time apart. */
export function groupWindows(windows: readonly Span[]): Span[] {
  return splitAtSilence(windows, DEFAULT_HOLD_SECONDS).map((run) => ({ start: run[0].start, end: getLatestEnd(run) }));
}
