// The simulator as a process of its own: `main.js OPTIONS.json ADDRESSES.json`. It writes the second file when it is ready.
import { readFileSync, writeFileSync } from 'node:fs';
import { type SimulatorOptions, startSimulator } from './startSimulator.js';

const [optionsFile = '', addressesFile = ''] = process.argv.slice(2);
const { port, url } = await startSimulator(JSON.parse(readFileSync(optionsFile, 'utf8')) as SimulatorOptions);
writeFileSync(addressesFile, JSON.stringify({ port, url }));
