import type { Source } from '../../../source/Source.js';
import type { DraftInstruction, Operation } from '../../instruction.js';

/** A list of instructions in the making. */
export class Assembler {
  readonly instructions: DraftInstruction[] = [];
  #lastLabel: number = 0;

  /** The last instruction, unless something jumps to the place after it. Only then can a step be merged into it. */
  get mergeable(): DraftInstruction | undefined {
    return this.instructions.length > this.#lastLabel ? this.instructions.at(-1) : undefined;
  }

  /** Marks the place of the next instruction as the target of a jump, and returns it. */
  label(): number {
    return (this.#lastLabel = this.instructions.length);
  }

  /** Returns the instruction, so that a forward jump can get its target once that is known. */
  emit<T extends Operation>(source: Source, operation: T, reads: readonly string[] = []): T {
    const instruction = { ...operation, position: source.position, reads };
    this.instructions.push(instruction);
    return instruction;
  }
}
