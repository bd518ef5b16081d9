import type { Generate } from '../project/build.js';

/** `generate`, imported on first use: ts-morph is slow to load, and an installation that only runs may lack it. */
export const generateLazily: Generate = async (project) => (await import('./generate.js')).generate(project);
