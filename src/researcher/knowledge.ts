// Fills, searches, empties and moves the knowledge base.
import { z } from 'zod';
import { pageSchema } from '../domain/arguments.ts';
import { callback } from '../domain/custom.ts';
import { usageError } from '../domain/errors.ts';
import { normalDomains } from '../domain/parse-request.ts';
import { LOCAL_CALLER } from '../domain/service.ts';
import { localPath, localSource } from '../operations/local-paths.ts';
import { controlled, type Face, parse } from './face.ts';
import { REQUESTS } from './requests.ts';
import type { KnowledgeOperations } from './researcher.ts';

/** Strict, since a `confirm` that is misspelled or misplaced would otherwise delete without asking. */
const confirmingSchema = z.strictObject({ confirm: callback.optional() });

export function knowledgeOperations(face: Face): KnowledgeOperations {
  const { app, spell } = face;
  return {
    async add(request, control = {}) {
      const { sources, embed } = parse(REQUESTS.add, request, face);
      const adding = { sources: sources.map(localSource), embed, caller: LOCAL_CALLER };
      return controlled(control, face, async (signal) =>
        (await app()).add({ ...adding, signal, onCount: control.onProgress }),
      );
    },

    async read(request, control = {}) {
      const { sources } = parse(REQUESTS.read, request, face);
      return controlled(control, face, async (signal) => (await app()).read(sources.map(localSource), signal));
    },

    async recall(request) {
      const { query, limit } = parse(REQUESTS.recall, request, face);
      return (await app()).library.recall(query, limit, LOCAL_CALLER);
    },

    async page(given) {
      const { pageId } = parse(pageSchema, { pageId: given }, face);
      return (await app()).library.page(pageId, LOCAL_CALLER);
    },

    async forget(request, control = {}) {
      parse(confirmingSchema, control, face);
      const { runIds, url, domain, olderThan } = parse(REQUESTS.forget, request, face);
      if (runIds.length + url.length + domain.length === 0 && olderThan === undefined) {
        const ways = ['runIds', 'url', 'domain'].map(spell).join(', ');
        throw usageError(`Say what to delete, with ${ways} or ${spell('olderThan')}.`);
      }
      const selection = {
        runs: runIds,
        urls: url.map(localSource),
        domains: normalDomains(domain, spell('domain')),
        olderThanDays: olderThan,
      };
      return (await app()).forget(selection, async (preview) => !control.confirm || control.confirm(preview));
    },

    async backup(request) {
      const { file, force } = parse(REQUESTS.backup, request, face);
      return (await app()).backup(localPath(file), { overwrite: force, spell });
    },

    async restore(request) {
      const { file } = parse(REQUESTS.restore, request, face);
      return (await app()).restore(localPath(file));
    },

    doctor: async () => (await app()).doctor(),
  };
}
