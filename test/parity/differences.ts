// Ways to make the runtime differ from the checker. Each changes the runtime alone, until the mocks are restored.
import { jest } from '@jest/globals';
import { Writer } from '../../src/runtime/cluster/Writer.js';
import { Driver } from '../../src/runtime/Driver.js';
import { Scheduler } from '../../src/runtime/queue/Scheduler.js';

const { write } = Writer.prototype;
const { conclude } = Scheduler.prototype;
const { run } = Driver.prototype;

/** Each `seed` shows its difference. A change to the generators calls for new ones, which the mutation test prints. */
export const DIFFERENCES = [
  {
    name: 'the reply to a delete is null, though finalizers hold the object',
    seed: 194,
    putBack: () =>
      jest.spyOn(Writer.prototype, 'write').mockImplementation(async function (this: Writer, sent, beforeSend) {
        const reply = await write.call(this, sent, beforeSend);
        return sent.verb === 'delete' && reply.type === 'value' ? { type: 'value', value: null } : reply;
      }),
  },
  {
    name: 'a final fault drops the deadline',
    seed: 26,
    putBack: () =>
      jest.spyOn(Scheduler.prototype, 'conclude').mockImplementation(function (this: Scheduler, key, result, ...rest) {
        const pass = result.outcome.type === 'failed' ? { ...result.pass, wakeAt: undefined } : result.pass;
        return conclude.call(this, key, { ...result, pass }, ...rest);
      }),
  },
  {
    name: 'the apply of a child is unconditional',
    seed: 18,
    putBack: () =>
      jest.spyOn(Writer.prototype, 'write').mockImplementation(function (this: Writer, sent, beforeSend) {
        return write.call(this, sent.verb === 'apply' ? { ...sent, over: undefined } : sent, beforeSend);
      }),
  },
  {
    name: 'a failed pass is not woken by what it read',
    seed: 135,
    putBack: () =>
      jest.spyOn(Driver.prototype, 'run').mockImplementation(async function (this: Driver, program, start, log, waker) {
        let failed = false;
        const result = await run.call(this, program, start, log, (cause) => failed || waker(cause));
        failed = result.outcome.type === 'failed';
        return result;
      }),
  },
];
