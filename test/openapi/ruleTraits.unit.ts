import { expect, test } from '@jest/globals';
import { traitsOf } from '../../src/openapi/ruleTraits.js';

test.each([
  ['self == oldSelf', ['usesOldSelf']],
  ['self != "oldSelf" && self.oldSelf == 1', []],
  ['oldSelf\n  .hasValue()', ['usesOldSelf', 'unwrapsOldSelf']],
  ['isURL (self)', ['needsTheServer']],
  ['self != "isURL(" // or sum()', []],
  ['sets.contains(self, [1])', ['needsTheServer']],
  ['self.ip.startsWith("10.")', []],
  ['self.all( key , value, key != value)', ['needsTheServer']],
  ['[?self.?a].size() == 1', ['needsTheServer']],
  ['self > > 1', []],
  ['self.all(a, self.exists(b, a == b))', ['isQuadratic']],
  ['self.filter(a, a > 0).all(a, self.exists(b, a == b))', ['isQuadratic']],
  ['self.all(a, a > 0) && self.exists(a, a == 1)', []],
])('the rule %j has the traits %j', (rule, traits) => {
  expect(Object.entries(traitsOf(rule)).flatMap(([name, has]) => (has ? [name] : []))).toEqual(traits);
});
