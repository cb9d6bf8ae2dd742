import { z } from 'zod';
import { askJson } from '../../../domain/ask-json.ts';
import { ENGLISH_LABELS, type Labels } from '../../../report/labels.ts';
import { ADDRESS, oneLine } from '../../../text/text.ts';
import { type Desk, replyRoom } from './desk.ts';

const SYSTEM = `Translate the fixed labels of a research report, as a native editor would word them. Keep {0} and {1}.`;
const MARKUP = /[\\`*_[\]<>|#~]|--/;

const slotsOf = (label: string): string => (label.match(/\{\d\}/g) ?? []).sort().join();

/** This prompt holds nothing of the user's or a page's, so its reply needs no judge. A label that could be markup stays English. */
export async function translate({ stages: { report } }: Desk, language: string): Promise<Labels> {
  const english = Object.entries(ENGLISH_LABELS);
  const schema = z.object(Object.fromEntries(english.map(([name]) => [name, z.string().catch('')])));
  const prompt = `${JSON.stringify(ENGLISH_LABELS)}\nThe language, as a BCP 47 tag: ${language}`;
  const call = {
    role: 'fast',
    effort: 'low',
    system: SYSTEM,
    prompt,
    schema,
    maxOutputTokens: replyRoom(report, 3000),
  } as const;
  const reply = await askJson(report.model, call, report.context);
  const labels = english.map(([name, original]) => {
    const label = oneLine(reply[name] ?? '');
    const isSound = label && slotsOf(label) === slotsOf(original) && !MARKUP.test(label) && !ADDRESS.test(label);
    return [name, isSound ? label : original];
  });
  return Object.fromEntries(labels);
}
