import { SPENDERS } from './cpu.js';

const COLOURS = ['#c9ced6', '#dfe3e8', '#eef0f3', '#f6cf85', '#8dbcf0'];
const [WIDTH, LEFT, BAR_ROOM, ROW] = [760, 90, 520, 44];

const text = (x, y, words, anchor = 'start') =>
  `<text x="${x.toFixed(0)}" y="${y}" text-anchor="${anchor}">${words}</text>`;
const box = (x, y, width, height, fill) =>
  `<rect x="${x.toFixed(1)}" y="${y}" width="${width.toFixed(1)}" height="${height}" fill="${fill}" stroke="#fff"/>`;

/** An SVG with one bar for each `{ name, perSecond, spent }`, where `spent` has the milliseconds of each program. */
export function chartOf(contenders) {
  const totalOf = ({ spent }) => SPENDERS.reduce((sum, name) => sum + spent[name], 0);
  const scale = BAR_ROOM / Math.max(...contenders.map(totalOf));
  const bars = contenders.flatMap(({ name, perSecond, spent }, row) => {
    const top = 44 + row * ROW;
    let left = LEFT;
    const parts = SPENDERS.filter((program) => spent[program] > 0).flatMap((program) => {
      const [from, width] = [left, spent[program] * scale];
      left += width;
      const label = width > 16 ? [text(from + width / 2, top + 20, spent[program].toFixed(1), 'middle')] : [];
      return [box(from, top, width, 30, COLOURS[SPENDERS.indexOf(program)]), ...label];
    });
    return [
      text(LEFT - 10, top + 20, name, 'end'),
      ...parts,
      text(left + 10, top + 20, `${perSecond.toFixed(1)} cycles a second`),
    ];
  });
  const bottom = 44 + contenders.length * ROW;
  const legend = SPENDERS.flatMap((program, at) => [
    box(LEFT + at * 118, bottom, 14, 14, COLOURS[at]),
    text(LEFT + at * 118 + 19, bottom + 11, program),
  ]);
  const height = bottom + 28;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="12">`,
    box(0, 0, WIDTH, height, '#fff'),
    text(LEFT, 26, 'Milliseconds of CPU for one attach and detach. Shorter is better.'),
    ...bars,
    ...legend,
    '</svg>\n',
  ].join('\n');
}
