/**
 * The default export of `src/controllers/<name>/model.ts`. Each method gets its input and a private copy of the outside
 * system, which it may change; like the real effect it returns the output or throws an EffectFault.
 */
export interface Model {
  effects?: Record<string, object>;
  functions?: object;
}

/** The model of a group of effects: the same inputs and outputs, with no waiting. */
export type Modelled<TEffects, TOutside> = {
  [TMethod in keyof TEffects]: TEffects[TMethod] extends (input: infer TInput, context: never) => Promise<infer TOutput>
    ? (input: TInput, outside: TOutside) => TOutput
    : never;
};
