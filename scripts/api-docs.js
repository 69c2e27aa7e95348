// Writes docs/api, one page for each entry point, from the TSDoc. With --check it writes nothing, and fails if a page
// is out of date. Either way it fails if a public export has no TSDoc.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Application, ReflectionKind, TypeContext } from 'typedoc';

/** The source of each entry point. An export of several is documented on the page of the first. */
const ENTRY_POINTS = {
  'talkspan/core': 'src/core.ts',
  talkspan: 'src/index.ts',
  'talkspan/live': 'src/live.ts',
  'talkspan/agent': 'src/agent/index.ts',
};

const SECTIONS = {
  Functions: ReflectionKind.Function,
  Classes: ReflectionKind.Class,
  Constants: ReflectionKind.Variable,
  Types: ReflectionKind.Interface | ReflectionKind.TypeAlias,
};

const TAG_LABELS = { '@returns': 'Returns', '@throws': 'Throws', '@defaultValue': 'Default:' };

const getPageName = (entryPoint) => `${entryPoint.split('/').at(-1)}.md`;
const formatCode = (code) => (code.includes('`') ? `\`\` ${code} \`\`` : `\`${code}\``);
const getComment = (reflection) =>
  reflection.comment ?? (reflection.signatures?.[0] ?? reflection.getSignature)?.comment;

function formatText(parts = []) {
  const texts = parts.map(({ kind, text }) => (kind === 'inline-tag' ? formatCode(text) : text));
  return texts.join('').replace(/(?<!\n)\n(?![\n-]) */g, ' ');
}

function formatType(type) {
  const { declaration } = type;
  if (type.type !== 'reflection' || !declaration.signatures) return type.stringify(TypeContext.none);
  return formatSignature(declaration.signatures[0], ' => ');
}

function formatParameter({ name, flags, defaultValue, type }) {
  const isOptional = flags.isOptional || defaultValue !== undefined;
  // A destructured parameter is named after the last word of its type.
  const shownName =
    name === '__namedParameters' ? (/[A-Z][a-z]+$/.exec(type.name)?.[0] ?? 'options').toLowerCase() : name;
  return `${flags.isRest ? '...' : ''}${shownName}${isOptional ? '?' : ''}: ${formatType(type)}`;
}

const formatTypeParameters = ({ typeParameters }) =>
  typeParameters ? `<${typeParameters.map(({ name }) => name).join(', ')}>` : '';

const formatSignature = (signature, separator = ': ') =>
  `${formatTypeParameters(signature)}(${(signature.parameters ?? []).map(formatParameter).join(', ')})` +
  `${separator}${formatType(signature.type)}`;

function formatDeclaration(reflection) {
  const { name, kind, flags, signatures, getSignature, extendedTypes, type } = reflection;
  const prefix = kind === ReflectionKind.Constructor ? 'new ' : flags.isStatic ? 'static ' : '';
  if (signatures) return `${prefix}${signatures[0].name}${formatSignature(signatures[0])}`;
  if (getSignature) return `${prefix}${name}: ${formatType(getSignature.type)}`;
  const genericName = name + formatTypeParameters(reflection);
  if (kind === ReflectionKind.TypeAlias && type) return `${genericName} = ${formatType(type)}`;
  if (type) return `${prefix}${name}${flags.isOptional ? '?' : ''}: ${formatType(type)}`;
  return genericName + (extendedTypes ? ` extends ${extendedTypes.map(formatType).join(', ')}` : '');
}

/** Returns the notes of a function: its documented parameters, and its `@returns` and `@throws` tags. */
function listNotes(reflection) {
  const parameters = (reflection.signatures?.[0].parameters ?? []).filter(({ comment }) => comment?.summary.length);
  const tags = (getComment(reflection)?.blockTags ?? []).filter(({ tag }) => tag in TAG_LABELS);
  return [
    ...parameters.map(({ name, comment }) => `${formatCode(name)}: ${formatText(comment.summary)}`),
    ...tags.map(({ tag, content }) => `${TAG_LABELS[tag]} ${formatText(content)}`),
  ];
}

function formatMember(member) {
  const description = [formatText(getComment(member)?.summary), ...listNotes(member)].filter(Boolean).join(' ');
  return formatCode(formatDeclaration(member)) + (description && ` — ${description.replaceAll('\n', ' ')}`);
}

function formatExport(reflection) {
  // The members of an exported base type are listed with that type.
  const isListedElsewhere = ({ inheritedFrom }) => inheritedFrom?.reflection !== undefined;
  const members = (reflection.children ?? []).filter((member) => !isListedElsewhere(member));
  const items = [...listNotes(reflection), ...members.map(formatMember)];
  const declaration = formatDeclaration(reflection);
  return [
    `### ${reflection.name}`,
    declaration !== reflection.name && formatCode(declaration),
    formatText(getComment(reflection)?.summary),
    items.map((item) => `- ${item}`).join('\n'),
  ];
}

function formatPage(entryPoint, module, getEntryPoint) {
  const references = module.getChildrenByKind(ReflectionKind.Reference);
  const reexports = Map.groupBy(references, (reference) => getEntryPoint(reference.getTargetReflectionDeep().parent));
  const blocks = [
    `# \`${entryPoint}\``,
    '<!-- Generated from the TSDoc by "npm run docs:api". -->',
    formatText(module.comment?.summary),
    ...[...reexports].map(([origin, list]) => {
      const isComplete = list.length === list[0].getTargetReflectionDeep().parent.children.length;
      const names = isComplete ? 'everything' : list.map(({ name }) => formatCode(name)).join(', ');
      return `Also exports ${names} from [\`${origin}\`](${getPageName(origin)}).`;
    }),
    ...Object.entries(SECTIONS).flatMap(([title, kind]) => {
      const reflections = module.getChildrenByKind(kind).sort((a, b) => a.name.localeCompare(b.name, 'en'));
      return reflections.length > 0 ? [`## ${title}`, ...reflections.flatMap(formatExport)] : [];
    }),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

const application = await Application.bootstrap({
  entryPoints: Object.values(ENTRY_POINTS),
  excludeExternals: true,
  skipErrorChecking: true,
  disableGit: true,
  sourceLinkTemplate: '{path}',
  basePath: '.',
  sort: ['source-order'],
  logLevel: 'Warn',
});
const project = await application.convert();
const getEntryPoint = ({ sources }) =>
  Object.keys(ENTRY_POINTS).find((name) => sources[0].fullFileName.endsWith(`/${ENTRY_POINTS[name]}`));

const problems = [];
mkdirSync('docs/api', { recursive: true });
for (const module of project.children) {
  const entryPoint = getEntryPoint(module);
  const [path, page] = [`docs/api/${getPageName(entryPoint)}`, formatPage(entryPoint, module, getEntryPoint)];
  if (!process.argv.includes('--check')) writeFileSync(path, page);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== page)
    problems.push(`${path} is out of date; run "npm run docs:api"`);
  for (const reflection of module.children) {
    if (reflection.kindOf(ReflectionKind.Reference) || getComment(reflection)?.summary.length) continue;
    const [{ fileName, line }] = reflection.sources;
    problems.push(`${fileName}:${line}: the public export ${reflection.name} has no TSDoc`);
  }
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
