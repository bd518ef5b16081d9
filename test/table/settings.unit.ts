import { expect, test } from '@jest/globals';
import { compileProject } from '../../src/table/compile/compileProject.js';

test.each([
  ['string', '1.10', '1.10'],
  ['string', '0123', '0123'],
  ['string', 'True', 'True'],
  ['integer', '0x10', 16],
  ['boolean', 'True', true],
])('the default of a %s setting, written %s, is %j', (type, written, value) => {
  const text = `
    apiVersion: interlock.dev/v1alpha1
    kind: Controller
    metadata: { name: a }
    settings: { it: { description: Any., type: ${type}, default: ${written} } }`;
  const { controllers } = compileProject([{ path: 'schema/a/a.yaml', place: 'a/a.yaml', text }], () => ({}));
  expect(controllers.get('a').settings.get('it').default).toBe(value);
});
