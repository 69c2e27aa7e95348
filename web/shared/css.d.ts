/** The build bundles a style sheet that `main.ts` imports into `main.css`. */
declare module '*.css';
