const NANO = 10n ** 9n;
const DECIMAL_EXPONENTS: Readonly<Record<string, number>> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,2})|([numkMGTPE]))?$/;

/** A Kubernetes quantity such as `10Gi` or `250m`, held exactly. */
export class Quantity {
  constructor(readonly nanos: bigint) {}

  static parse(text: string): Quantity {
    const match = SYNTAX.exec(text);
    if (!match) throw new Error(`"${text}" is not a quantity`);
    const [, sign, whole = '', fraction = '', binary = '', exponent, decimal = ''] = match;
    const power = Number(exponent ?? DECIMAL_EXPONENTS[decimal] ?? 0) - fraction.length;
    const scaled = BigInt(whole + fraction) * NANO * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary) + 1);
    const nanos = power >= 0 ? scaled * 10n ** BigInt(power) : divideUp(scaled, 10n ** BigInt(-power));
    return new Quantity(sign === '-' ? -nanos : nanos);
  }

  compareTo(other: Quantity): bigint {
    return this.nanos === other.nanos ? 0n : this.nanos < other.nanos ? -1n : 1n;
  }

  /** Rounded away from zero, as Kubernetes does. */
  asInteger(): bigint {
    return this.nanos < 0n ? -divideUp(-this.nanos, NANO) : divideUp(this.nanos, NANO);
  }
}

/** A quantity as an exact integer, rounded away from zero. Throws if it is none. */
export function parseQuantity(quantity: string | number): bigint {
  return Quantity.parse(String(quantity)).asInteger();
}

function divideUp(value: bigint, divisor: bigint): bigint {
  return (value + divisor - 1n) / divisor;
}
