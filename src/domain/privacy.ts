// Who sees what. Every face and every query takes its answer from here.
import { isUrl } from './filters.ts';
import type { RequestOptions, Task } from './request.ts';

/** `team`: everyone who may use the database. `private`: the run's owner alone. */
export type Visibility = 'team' | 'private';

export interface Caller {
  /** `local` on this machine, or `user:SUBJECT` behind authentication. */
  owner: string;
  /** A remote caller can name no file of the server's, to read or to write. */
  remote: boolean;
}

/** How a run stands to the caller who reads it. */
export interface Access {
  visibility: Visibility;
  /** Only its owner can cancel, resume, answer or delete a run. */
  yours: boolean;
}

export const HIDDEN = '[redacted]';
const WEB_ADDRESS = /\bhttps?:\/\/[^\s"<>\\]+/gi;
const LOGIN = /^(https?:\/\/)[^/?#]+@/i;
const PARAMETER = /([?&;#][^?&;#=]*=)[^&;#]+/g;
const SECRET_NAME =
  /(token|key|secret|pass(word|wd|code)?|pwd|auth|authorization|sig|signature|credentials?|session(_?id)?|jwt|ticket|\b(code|sid|otp))=$/i;

/** Hides the logins in a text's web addresses, and the parameters that are named like credentials. */
export const hideUrlSecrets = (text: string): string =>
  text.replace(WEB_ADDRESS, (address) =>
    address
      .replace(LOGIN, `$1${HIDDEN}@`)
      .replace(PARAMETER, (whole, name: string) => (SECRET_NAME.test(name) ? name + HIDDEN : whole)),
  );

export const carriesSecret = (text: string): boolean => hideUrlSecrets(text) !== text;

type Told =
  | 'query'
  | 'goal'
  | 'systemPrompt'
  | 'existingLearnings'
  | 'answers'
  | 'plan'
  | 'from'
  | 'domains'
  | 'rows'
  | 'columns';
export type Disclosure = Partial<Pick<RequestOptions, Told>> & { attachments?: unknown[]; search?: string[] };

/** Whether a run can see what only its owner has stored or sent: documents, notes, a report, or a provider's own answer. */
export const readsOwnMaterial = (task: Task, { from = [], attachments = [], search = [] }: Disclosure): boolean =>
  task.kind === 'hosted' ||
  task.kind === 'guided' ||
  (task.kind === 'synthesize' && task.notes.length > 0) ||
  attachments.length > 0 ||
  from.some((source) => !isUrl(source)) ||
  search.includes('knowledge');

/** The team sees a run that is made of a question and the public web. Anything else that its owner gave makes it private. */
export function visibilityOf(task: Task, request: Disclosure, builtOn: { private: boolean }[] = []): Visibility {
  const { query = '', goal, systemPrompt, existingLearnings = [], answers = [], from = [], domains = [] } = request;
  const isPrivate =
    readsOwnMaterial(task, request) ||
    [goal, systemPrompt, ...existingLearnings, ...answers].some((note) => note?.trim()) ||
    [query, request.plan ?? [], request.rows ?? [], request.columns ?? [], from, domains].flat().some(carriesSecret) ||
    builtOn.some((run) => run.private);
  return isPrivate ? 'private' : 'team';
}

export const accessTo = (run: { owner: string; private: boolean }, { owner }: Pick<Caller, 'owner'>): Access => ({
  visibility: run.private ? 'private' : 'team',
  yours: run.owner === owner,
});

/** Budgets and costs are for a run's owner, and for the operator at the server's own command line. */
export const seesBill = (run: { owner: string }, caller: Caller): boolean =>
  run.owner === caller.owner || !caller.remote;

export function describeAccess({ visibility, yours }: Access): string {
  if (!yours) return "This is a teammate's run, at their cost. Everyone on this server can see it.";
  return `${visibility === 'team' ? 'Everyone on this server' : 'Only you'} can see this question and its report.`;
}

export const SHARING_RULE =
  'Everyone on this server can see a run made of a question and the public web. Documents, stored pages, notes, a goal, answers, or an address with a password or token make it yours alone.';
