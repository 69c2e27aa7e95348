import { dirname, join, relative, sep } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The directories of `src`, lowest first. Each may import only from earlier rows. See docs/architecture.md. */
const PORTABLE_LAYERS = [['common'], ['dsp'], ['platform'], ['streams', 'models'], ['operators']];
const LAYERS = [
  ...PORTABLE_LAYERS,
  ['io'],
  ['recordings'],
  ['devices', 'sinks'],
  ['simulation', 'agent', 'results'],
  ['evaluation'],
  ['training', 'batch', 'report', 'labelling', 'review', 'service', 'sync', 'benchmark'],
  ['cli'],
  ['core.ts'],
  ['index.ts', 'live.ts'],
];

const getModuleName = (path) => relative(join(import.meta.dirname, 'src'), path).split(sep)[0];
const getLayerIndex = (name) => LAYERS.findIndex((layer) => layer.includes(name));

/** Checks static imports, dynamic imports, type imports and re-exports against `LAYERS`. */
const layersRule = {
  create(context) {
    const importer = getModuleName(context.filename);
    const isPortable = PORTABLE_LAYERS.flat().includes(importer) && !context.filename.endsWith(`platform${sep}node.ts`);
    const checkImport = (node) => {
      const specifier = node.source?.value;
      if (typeof specifier !== 'string') return;
      if (isPortable && specifier.startsWith('node:')) {
        context.report({ node, message: `${importer} is portable, and may use ${specifier} only through #platform` });
      }
      const isRelative = specifier.startsWith('.');
      if (!isRelative && specifier !== '#platform') return;
      const imported = isRelative ? getModuleName(join(dirname(context.filename), specifier)) : 'platform';
      if (imported !== importer && getLayerIndex(imported) >= getLayerIndex(importer)) {
        context.report({ node, message: `${importer} may not import ${imported}, which is not in a lower layer` });
      }
    };
    return {
      Program(node) {
        if (getLayerIndex(importer) < 0) context.report({ node, message: `${importer} is not listed in LAYERS` });
      },
      'ImportDeclaration, ImportExpression, TSImportType, ExportNamedDeclaration, ExportAllDeclaration': checkImport,
    };
  },
};

export default defineConfig(
  { ignores: ['dist', 'runs', '.tools', 'devices/wear/build'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ['{src,bench,web,devices}/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    files: ['src/**/*.ts'],
    plugins: { talkspan: { rules: { layers: layersRule } } },
    rules: { 'talkspan/layers': 'error' },
  },
  {
    files: PORTABLE_LAYERS.flat().map((directory) => `src/${directory}/**/*.ts`),
    ignores: ['src/platform/node.ts'],
    rules: { 'no-restricted-globals': ['error', 'Buffer', 'process', 'setImmediate'] },
  },
  {
    files: ['examples/**', 'scripts/**', 'devices/wear/*.js', 'test/**/*.js'],
    languageOptions: { globals: globals.node },
  },
);
