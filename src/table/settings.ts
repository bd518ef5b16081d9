import { parseDuration } from '../text/duration.js';
import type { Duration, Setting, SettingValue, Settings } from './model.js';
import type { Source } from '../source/Source.js';
import { suggest } from '../text/suggest.js';

/** Reads a setting from text. Throws a sentence that says what is wanted. */
export function parseSetting(setting: Pick<Setting, 'type' | 'enum'>, text: string): SettingValue {
  const refuse = (wanted: string): never => {
    throw new Error(`"${text}" is not ${wanted}`);
  };
  switch (setting.type) {
    case 'duration':
      return parseDuration(text) || refuse('a duration above zero, such as 500ms, 30s or 5m.');
    case 'integer':
      return /^-?\d{1,15}$/.test(text) ? Number(text) : refuse('an integer.');
    case 'boolean':
      return text === 'true' || text === 'false' ? text === 'true' : refuse('true or false.');
    case 'string':
      return setting.enum?.includes(text) === false ? refuse(`a possible value. ${suggest(text, setting.enum)}`) : text;
  }
}

/** What `parseSetting` is to read, from a value in YAML. A string stays as it was typed. */
export function textOfSetting({ type }: Pick<Setting, 'type'>, source: Source): string {
  return type === 'string' ? source.text : String(source.value);
}

/** A setting that is a list, with commas between its items. */
export function itemsOf(value: SettingValue | undefined): string[] {
  return String(value ?? '')
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

export function millisecondsOf(duration: Duration, settings: Settings): number {
  return 'ms' in duration ? duration.ms : Number(settings[duration.setting]);
}
