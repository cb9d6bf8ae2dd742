import { expect, onTestFinished, test } from 'vitest';
import { useRuns } from './support.ts';

const { start, rows, tablesHolding } = await useRuns();

test('forgetting a run that was cut short finishes when it is repeated, and leaves no report meanwhile', async () => {
  const app = await start();
  const attachments = [{ name: 'deal.md', base64: btoa('The codename of the deal is Quillfeather.') }];
  const { runId, report } = await app.ask({ query: 'What is the codename of the deal?', attachments });
  expect(report).toContain('Quillfeather');
  const forget = () => app.forget({ runs: [runId] }, async () => true);

  const mend = () => rows('drop function if exists cut_short cascade');
  onTestFinished(async () => void (await mend()));
  await rows(`create function cut_short() returns trigger language plpgsql as $$ begin raise 'Cut short'; end $$;
              create trigger cut before delete on deep_research.pages execute function public.cut_short()`);
  await expect(forget()).rejects.toThrow();
  expect(await app.get(runId)).toMatchObject({
    report: '',
    error: { message: expect.stringContaining('Forget it again') },
  });

  await mend();
  expect(await forget()).toMatchObject({ deleted: true, pages: [{ url: 'attachment:deal.md' }] });
  expect([await tablesHolding('Quillfeather'), await rows('select from deep_research.runs')]).toEqual([[], []]);
});
